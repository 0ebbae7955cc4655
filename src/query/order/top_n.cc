#include "query/order/top_n.h"

#include <algorithm>
#include <map>

#include "expr/prune/predict.h"
#include "query/order/best_rows.h"
#include "query/order/key_search.h"
#include "query/order/sort_key.h"
#include "query/plan/choose_files.h"

namespace lakesift {
namespace {

// Each holds a descriptor and its dictionaries.
constexpr size_t kMostPausedSegments = 32;

// Winners are chosen by one thread at a time, so more than these are better sorted with the rest,
// unless they are a small part of it.
constexpr uint64_t kManyWinners = 65'536;
constexpr uint64_t kMemoryPerSearch = uint64_t{64} << 20;
constexpr double kWeight = 0.5;

// A segment that may hold winners.
struct Candidate {
  RowId first_row;
  LiveSegment segment;
  Bounds bounds;  // Of the first sort key.
  std::unique_ptr<SegmentJob> job{};
  std::unique_ptr<KeySearch> search{};
};

// One queue holds all segments by the best key that they may still have. A worker takes the best,
// searches its most promising pages, and puts it back under the bound of its next ones.
class TopN {
 public:
  explicit TopN(MappingCache& files)
      : files_(files),
        plan_(files.plan()),
        run_(files.run()),
        limit_(plan_.options.limit.value_or(UINT64_MAX)),
        searches_(std::clamp<uint64_t>(run_.budget().limit() / kMemoryPerSearch, 1, run_.jobs())),
        limits_(ReadLimits::Within(run_.budget().limit() / 4 * 3 / searches_, 0, 0,
                                   plan_.table->listing().is_remote)),
        best_(plan_.order, limit_, run_.budget().limit() / 4) {}

  TopRows Find() {
    RankFiles();
    const bool is_remote = plan_.table->listing().is_remote;
    // Each wave's cut-off spares opening files of the next.
    for (size_t wave = 1; !waiting_.empty(); wave *= is_remote ? kRemoteJobs : 4) {
      const double share = OpenNext(wave);
      if (limit_ > kManyWinners && limit_ > rows_ / 4) return {{}, plan_.files};
      const double weight = queue_.empty() ? 0 : kWeight * share;
      weight_ = weight / static_cast<double>(std::max<size_t>(queue_.size(), 1));
      total_weight_ += weight;
      try {
        // Many remote segments would be under way before there is a cut-off, most of them in vain.
        if (is_remote && !queue_.empty()) {
          auto later = TakeThoseBehindTheFirst();
          SearchQueue();
          queue_ = std::move(later);
        }
        SearchQueue();
      } catch (const Error& error) {
        // A sort can spill, and a search cannot.
        if (error.kind() != ErrorKind::kOutOfMemory) throw;
        return {{}, plan_.files, total_weight_};
      }
    }
    auto [ids, has_open_ties] = best_.Take();
    return {std::move(ids), std::move(forward_files_), total_weight_, has_open_ties};
  }

 private:
  // Among equal bounds the earliest rows go first, because they win ties.
  using Priority = std::pair<std::string, RowId>;

  void RankFiles() {
    const Request request = RequestOf(plan_);
    if (request.ranking && limit_ <= kManyWinners)
      bounds_of_file_ = plan_.table->source().RanksOf(request);
    for (const uint32_t file : plan_.files) {
      waiting_.emplace_back(bounds_of_file_ ? BestKey(plan_.order[0], bounds_of_file_(file)) : "",
                            RowId{file});
    }
    std::ranges::sort(waiting_, std::greater());
  }

  // Queues the segments of the best `count` files that may still hold a winner, or of all if the
  // table has no bounds for them. Returns the share of all files that it has dealt with.
  double OpenNext(size_t count) {
    const size_t before = waiting_.size();
    std::vector<uint32_t> files;
    for (; !waiting_.empty() && (!bounds_of_file_ || files.size() < count); waiting_.pop_back()) {
      const RowId first = waiting_.back().second;
      if (!bounds_of_file_ || best_.MayEnter(first, bounds_of_file_(first.file))) {
        files.push_back(first.file);
      } else {
        run_.counters().Add(&Metrics::files_skipped_by_statistics);
      }
    }
    ParallelFor(files.size(), [&](size_t i) { AddFile(files[i]); });
    return static_cast<double>(before - waiting_.size()) / static_cast<double>(plan_.files.size());
  }

  void SearchQueue() {
    ParallelFor(std::min(searches_, queue_.size()), [this](size_t) { Work(); });
  }

  // The candidates whose best values are no better than the worst of the first one.
  std::map<Priority, Candidate> TakeThoseBehindTheFirst() {
    const Bounds& first = queue_.begin()->second.bounds;
    const std::optional<Scalar>& worst = plan_.order[0].descending ? first.least : first.most;
    std::map<Priority, Candidate> behind;
    if (!worst) return behind;
    const std::string horizon = BestKey(plan_.order[0], {worst, worst, false, false});
    while (queue_.size() > 1 && queue_.rbegin()->first.first >= horizon)
      behind.insert(queue_.extract(std::prev(queue_.end())));
    return behind;
  }

  void AddFile(size_t file) {
    const MappingPtr mapping = files_.Get(file);
    if (mapping->file().forward) {
      run_.counters().Add(&Metrics::files_read);
      const std::lock_guard lock(mutex_);
      forward_files_.push_back(file);
      return;
    }
    for (LiveSegment& segment : LiveSegments(plan_, run_, *mapping)) {
      const SegmentInfo& info = mapping->file().reader->segments()[segment.index];
      const RowId first{static_cast<uint32_t>(file), info.first_row};
      const Bounds bounds =
          plan_.options.pruning.statistics
              ? BoundsOfTerm(*first_key_,
                             [&](size_t slot) { return mapping->BoundsOf(segment.index, slot); })
              : Bounds();
      const std::lock_guard lock(mutex_);
      rows_ += info.rows;
      queue_.emplace(Priority(BestKey(plan_.order[0], bounds), first),
                     Candidate{first, std::move(segment), bounds});
    }
  }

  void Work() {
    std::unique_lock lock(mutex_);
    while (!queue_.empty()) {
      auto entry = queue_.extract(queue_.begin());
      Candidate& candidate = entry.mapped();
      if (candidate.search) --paused_;
      bool unfinished = false;
      do {
        lock.unlock();
        try {
          unfinished = Step(candidate);
        } catch (...) {
          lock.lock();
          queue_.clear();
          throw;
        }
        lock.lock();
      } while (unfinished && (paused_ >= kMostPausedSegments ||
                              run_.budget().used() > run_.budget().limit() / 2));
      if (!unfinished) continue;
      entry.key().first = std::max(entry.key().first, candidate.search->next_key());
      queue_.insert(std::move(entry));
      ++paused_;
    }
  }

  // Returns whether the segment has more to search.
  bool Step(Candidate& candidate) {
    CheckCancelled();
    // Opening is a step of its own: the page index may show that another segment is better.
    const bool unfinished =
        candidate.search ? candidate.job->Finish(candidate.search->SearchNext(), Stage::kRank)
                         : Open(candidate);
    if (!unfinished) {
      if (candidate.search) candidate.job->NoteSearched(candidate.search->searched());
      candidate.search.reset();
      candidate.job.reset();
      run_.AddProgress(weight_);
    }
    return unfinished;
  }

  bool Open(Candidate& candidate) {
    if (!best_.MayEnter(candidate.first_row, candidate.bounds)) {
      run_.counters().Add(&Metrics::row_groups_skipped_by_cutoff);
      if (run_.trace() != nullptr)
        run_.trace()->SetFate(candidate.first_row.file, candidate.segment.index, Fate::kCutoff);
      return false;
    }
    candidate.job = std::make_unique<SegmentJob>(plan_, run_, files_.Get(candidate.first_row.file),
                                                 std::move(candidate.segment));
    SegmentJob& job = *candidate.job;
    candidate.search =
        std::make_unique<KeySearch>(plan_, limits_, job.columns(), job.filter(),
                                    candidate.first_row, best_, run_.report()->warnings);
    return job.Finish(candidate.search->Start(job.Prune(plan_.options.pruning)), Stage::kPrune);
  }

  MappingCache& files_;
  const ScanPlan& plan_;
  Run& run_;
  const TermPtr first_key_ = plan_.order[0].AsTerm();
  const uint64_t limit_;
  const size_t searches_;  // At once.
  const ReadLimits limits_;
  BestRows best_;
  double weight_ = 0;  // Of a segment of this wave.
  double total_weight_ = 0;
  std::function<Bounds(size_t)> bounds_of_file_;
  std::vector<Priority> waiting_;  // Files that have not been opened. The best is last.

  std::mutex mutex_;
  std::vector<uint32_t> forward_files_;
  uint64_t rows_ = 0;  // Of the candidates.
  std::map<Priority, Candidate> queue_;
  size_t paused_ = 0;
};

}  // namespace

TopRows FindTopRows(MappingCache& files) { return TopN(files).Find(); }

}  // namespace lakesift
