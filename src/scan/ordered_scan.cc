#include "scan/ordered_scan.h"

#include <deque>
#include <list>

#include "scan/block_scan.h"
#include "scan/source_scan.h"

namespace lakesift {
namespace {

// How many jobs past the oldest may be under way or waiting with their results, for each thread.
constexpr size_t kLookaheadPerThread = 8;
// The oldest job may always queue this many batches, so the scan cannot stall.
constexpr size_t kBatchesAlwaysAllowed = 2;

// Keeps a list of jobs in source order. A job opens a file, and is then followed by one job for
// each live segment of it; or by one that cuts its first block, hands the rest of the file to a
// successor, and converts that block. Jobs run a step (a batch or a block) at a time, and one that
// may not go on is simply not scheduled: no worker ever waits, so a spare one helps with another
// job's columns.
class OrderedScan final : public BatchSource {
 public:
  OrderedScan(const ScanPlan& plan, Run& run)
      : plan_(plan),
        run_(run),
        rows_left_(plan.options.limit.value_or(UINT64_MAX)),
        lookahead_(plan.options.limit ? 1 : MostLookahead()) {}

  ~OrderedScan() override { run_.pool().Stop(); }

  std::optional<RowBatch> Next() override {
    std::unique_lock lock(mutex_);
    while (rows_left_ > 0) {
      Schedule();
      if (jobs_.empty()) break;
      Job& oldest = jobs_.front();
      run_.WaitUntil(lock, changed_,
                     [&] { return oldest.done || !oldest.batches.empty() || broken_; });
      if (broken_) RethrowAsError(broken_);
      if (!oldest.corrupt.empty()) {
        const std::vector<PlacedRecord> corrupt = std::exchange(oldest.corrupt, {});
        lock.unlock();
        ReportCorrupt(plan_, run_, corrupt, rows_left_);
        lock.lock();
      }
      if (!oldest.batches.empty()) return TakeBatch(oldest);
      if (oldest.failure) RethrowAsError(oldest.failure);
      // Under a limit, read further ahead only as segments turn out not to be enough.
      if (oldest.segment || oldest.block_scan)
        lookahead_ = std::min(2 * lookahead_, MostLookahead());
      jobs_.pop_front();
    }
    return std::nullopt;
  }

 private:
  struct Job {
    size_t file = 0;
    double weight = 0;  // Its share of the scan, for progress.
    MappingPtr mapping{};
    // With neither of these, the job opens the file.
    std::optional<LiveSegment> segment{};
    std::shared_ptr<const BlockScan> block_scan{};

    // Only the worker that is running the job touches these.
    std::unique_ptr<SegmentJob> reader{};
    RowRanges candidates{};
    std::unique_ptr<BlockStream> blocks{};

    bool started = false;
    bool running = false;
    bool done = false;
    std::deque<RowBatch> batches{};
    std::vector<PlacedRecord> corrupt{};
    std::exception_ptr failure{};
  };
  using JobList = std::list<Job>;

  // What one step of a job gave.
  struct Outcome {
    std::optional<RowBatch> batch;
    JobList successors;
    BlockResult block;
    std::exception_ptr failure;
  };

  size_t MostLookahead() const {
    return std::max(kLookaheadPerThread * run_.allowances().threads, 2 * run_.allowances().jobs);
  }

  RowBatch TakeBatch(Job& job) {
    RowBatch batch = std::move(job.batches.front());
    job.batches.pop_front();
    queued_bytes_ -= batch.ByteSize();
    if (batch.rows > rows_left_) batch.Truncate(rows_left_);
    rows_left_ -= batch.rows;
    Schedule();
    return batch;
  }

  bool MayRun(const Job& job, size_t jobs_before) const {
    if (job.done || job.running || rows_left_ == 0) return false;
    if (jobs_before == 0 && job.batches.size() < kBatchesAlwaysAllowed) return true;
    if (job.block_scan) {
      return jobs_before < std::min(run_.allowances().segments, run_.allowances().threads) ||
             (queued_bytes_ < run_.allowances().queued_bytes &&
              run_.budget().used() < run_.budget().limit() / 2);
    }
    if (!job.segment) return true;
    if (queued_bytes_ >= run_.allowances().queued_bytes || job.batches.size() >= kMostQueuedBatches)
      return false;
    return job.started || (segments_started_ < run_.allowances().segments &&
                           run_.budget().used() < run_.budget().limit() / 2);
  }

  // Hands the oldest jobs that may run to workers.
  void Schedule() {
    const size_t files = plan_.files.size();
    while (next_file_ < files && jobs_.size() < lookahead_)
      jobs_.push_back({plan_.files[next_file_++], 1.0 / static_cast<double>(files)});
    size_t seen = 0;
    for (auto job = jobs_.begin();
         job != jobs_.end() && seen < lookahead_ && running_ < run_.allowances().jobs;
         ++job, ++seen) {
      if (!MayRun(*job, seen)) continue;
      run_.pool().Submit([this, job, row_limit = rows_left_] { RunStep(job, row_limit); });
      if (job->segment && !std::exchange(job->started, true)) ++segments_started_;
      job->running = true;
      ++running_;
    }
  }

  void RunStep(JobList::iterator job, uint64_t row_limit) {
    Outcome outcome;
    try {
      if (job->segment) {
        outcome.batch = NextBatch(*job, row_limit);
      } else if (job->block_scan) {
        ReadBlock(job, outcome);
      } else {
        outcome.successors = OpenFile(*job);
      }
    } catch (...) {
      outcome.failure = std::current_exception();
    }
    if (!outcome.batch) job->reader.reset();
    job->blocks.reset();

    const std::lock_guard lock(mutex_);
    try {
      Record(job, outcome);
      Schedule();
    } catch (...) {
      broken_ = std::current_exception();
    }
    if (job == jobs_.begin() || broken_) changed_.notify_one();
  }

  void Record(JobList::iterator job, Outcome& outcome) {
    job->running = false;
    --running_;
    if (outcome.batch) {
      queued_bytes_ += outcome.batch->ByteSize();
      job->batches.push_back(std::move(*outcome.batch));
      return;
    }
    job->done = true;
    job->failure = outcome.failure;
    if (job->segment) --segments_started_;
    for (RowBatch& batch : outcome.block.batches) {
      queued_bytes_ += batch.ByteSize();
      job->batches.push_back(std::move(batch));
    }
    job->corrupt = std::move(outcome.block.corrupt);
    jobs_.splice(std::next(job), outcome.successors);
  }

  // The worker that cut a block converts it, while the text is still in its cache.
  void ReadBlock(JobList::iterator job, Outcome& outcome) {
    const BlockScan& scan = *job->block_scan;
    StageMeter meter(run_.trace(), run_.counters());
    meter.Switch(Stage::kCut);
    if (!job->blocks) job->blocks = scan.Open();
    const double progress = job->blocks->progress();
    const std::unique_ptr<Block> block = scan.Next(*job->blocks);
    run_.AddProgress(job->weight * ((block ? job->blocks->progress() : 1) - progress));
    if (!block) return;
    {
      const std::lock_guard lock(mutex_);
      jobs_.insert(std::next(job), {.file = job->file,
                                    .weight = job->weight,
                                    .block_scan = job->block_scan,
                                    .blocks = std::move(job->blocks)});
      Schedule();
    }
    meter.Switch(Stage::kConvert);
    outcome.block = scan.Read(*block);
    // The rows before a corrupt record are given before it ends the run.
    if (plan_.options.on_corrupt.goes_on || outcome.block.corrupt.empty()) return;
    FailCorrupt(std::exchange(outcome.block.corrupt, {})[0].record, true);
  }

  JobList OpenFile(const Job& job) {
    const MappingPtr mapping = MapFile(plan_, run_, job.file);
    JobList segments;
    if (mapping->file().forward) {
      run_.counters().Add(&Metrics::files_read);
      segments.push_back(
          {.file = job.file,
           .weight = job.weight,
           .block_scan = std::make_shared<const BlockScan>(plan_, run_, mapping, nullptr)});
      return segments;
    }
    std::vector<LiveSegment> live = LiveSegments(plan_, run_, *mapping);
    for (LiveSegment& segment : live)
      segments.push_back(
          {job.file, job.weight / static_cast<double>(live.size()), mapping, std::move(segment)});
    if (live.empty()) run_.AddProgress(job.weight);
    return segments;
  }

  // Each column of a batch has a fixed cost, so where memory allows, batches grow with their
  // columns. Otherwise that cost would grow with their square.
  ReadLimits Limits() const {
    constexpr uint64_t kBytesPerColumn = uint64_t{16} << 10;
    ReadLimits limits = run_.allowances().read;
    limits.batch_bytes =
        std::max(limits.batch_bytes,
                 std::min(kBytesPerColumn * plan_.output.slots.size(), limits.resident_bytes / 4));
    return limits;
  }

  std::optional<RowBatch> NextBatch(Job& job, uint64_t row_limit) {
    if (!job.reader) {
      job.reader = std::make_unique<SegmentJob>(plan_, run_, std::move(job.mapping),
                                                std::move(*job.segment));
      job.candidates = job.reader->Prune(plan_.options.pruning);
      job.reader->Start({job.candidates, plan_.output.slots,
                         [this](size_t index, const Column& values) {
                           return plan_.output.Finish(index, values);
                         },
                         Limits(), row_limit});
    }
    const uint64_t rows = job.reader->info().rows;
    const uint64_t before = job.reader->position();
    std::optional<RowBatch> batch = job.reader->Next();
    run_.AddProgress(job.weight *
                     static_cast<double>((batch ? job.reader->position() : rows) - before) /
                     static_cast<double>(rows));
    if (!batch) job.reader->columns().CountSkippedPages(job.candidates);
    return batch;
  }

  // Bounds the queue when batches are tiny.
  static constexpr size_t kMostQueuedBatches = 256;

  const ScanPlan& plan_;
  Run& run_;

  std::mutex mutex_;
  std::condition_variable changed_;
  JobList jobs_;
  uint64_t rows_left_;
  size_t lookahead_;
  size_t next_file_ = 0;
  size_t running_ = 0;
  size_t segments_started_ = 0;
  uint64_t queued_bytes_ = 0;
  std::exception_ptr broken_;  // A failure of the scheduling itself.
};

}  // namespace

std::unique_ptr<BatchSource> ScanInSourceOrder(const ScanPlan& plan, Run& run) {
  if (plan.table->list().source) return ScanSource(plan, run);
  return std::make_unique<OrderedScan>(plan, run);
}

}  // namespace lakesift
