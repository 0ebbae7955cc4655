#include "scan/top_n.h"

#include <algorithm>
#include <map>

#include "expr/predict.h"
#include "scan/best_rows.h"
#include "scan/key_search.h"
#include "scan/sort_key.h"

namespace lakesift {
namespace {

// Each holds a descriptor and its dictionaries.
constexpr size_t kMostPausedSegments = 32;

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
        best_(plan_.order, plan_.options.limit.value_or(UINT64_MAX), run_.budget().limit() / 4) {}

  std::optional<std::vector<RowId>> Find() {
    run_.pool().ParallelFor(plan_.files.size(), [this](size_t i) { AddFile(plan_.files[i]); });
    if (met_forward_file_) return std::nullopt;
    weight_ = 0.5 / static_cast<double>(std::max<size_t>(queue_.size(), 1));
    // Many remote segments would be under way before there is a cut-off, most of them in vain.
    if (plan_.table->list().is_remote && plan_.options.limit && !queue_.empty()) {
      auto later = TakeThoseBehindTheFirst();
      SearchQueue();
      queue_ = std::move(later);
    }
    SearchQueue();
    return best_.TakeSorted();
  }

 private:
  // Among equal bounds the earliest rows go first, because they win ties.
  using Priority = std::pair<std::string, RowId>;

  void SearchQueue() {
    run_.pool().ParallelFor(std::min(run_.allowances().segments, queue_.size()),
                            [this](size_t) { Work(); });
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
    if (met_forward_file_) return;
    const MappingPtr mapping = files_.Get(file);
    if (mapping->file().forward) {
      met_forward_file_ = true;
      return;
    }
    for (LiveSegment& segment : LiveSegments(plan_, run_, *mapping)) {
      const RowId first{static_cast<uint32_t>(file),
                        mapping->file().reader->segments()[segment.index].first_row};
      const Bounds bounds = plan_.options.pruning.statistics
                                ? mapping->BoundsOf(segment.index, plan_.order[0].slot)
                                : Bounds();
      const std::lock_guard lock(mutex_);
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
    run_.pool().CheckRunning();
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
    const PredicatePtr cutoff = best_.Cutoff(candidate.first_row);
    if (cutoff && !Judge(*cutoff, [&](size_t) { return candidate.bounds; }).some_may_pass) {
      run_.counters().Add(&Metrics::row_groups_skipped_by_cutoff);
      if (run_.trace() != nullptr)
        run_.trace()->SetFate(candidate.first_row.file, candidate.segment.index, Fate::kCutoff);
      return false;
    }
    candidate.job = std::make_unique<SegmentJob>(plan_, run_, files_.Get(candidate.first_row.file),
                                                 std::move(candidate.segment));
    SegmentJob& job = *candidate.job;
    candidate.search = std::make_unique<KeySearch>(plan_, run_, job.columns(), job.filter(),
                                                   candidate.first_row, best_);
    return job.Finish(candidate.search->Start(job.Prune(plan_.options.pruning)), Stage::kPrune);
  }

  MappingCache& files_;
  const ScanPlan& plan_;
  Run& run_;
  BestRows best_;
  double weight_ = 0;
  std::atomic<bool> met_forward_file_ = false;

  std::mutex mutex_;
  std::map<Priority, Candidate> queue_;
  size_t paused_ = 0;
};

}  // namespace

std::optional<std::vector<RowId>> FindTopRows(MappingCache& files) {
  if (files.plan().options.limit == 0) return std::vector<RowId>();
  return TopN(files).Find();
}

}  // namespace lakesift
