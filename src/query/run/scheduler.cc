#include "query/run/scheduler.h"

#include <algorithm>
#include <list>

namespace lakesift {
namespace {

// How many jobs past the oldest may be under way or waiting with their results, for each thread.
constexpr size_t kLookaheadPerThread = 8;
constexpr uint64_t kQueuedBytesPerThread = uint64_t{96} << 20;
// Bounds the queue when batches are tiny.
constexpr size_t kMostQueuedBatches = 256;
// Pruning so many local segments in turn takes less than opening one in vain.
constexpr size_t kFewPruned = 4;
// A step that runs out of memory is tried again alone, and then also in smaller passes.
constexpr int kMostRetries = 2;

using Clock = std::chrono::steady_clock;
// In a warm run, the consumer works alone for so long before it wakes a worker to help.
constexpr std::chrono::microseconds kTimeAlone(60);
// A step that takes longer could have used idle workers, and makes waking them cheap beside it.
constexpr std::chrono::milliseconds kLongStep(4);

// A segment in the line.
struct Job {
  Job(std::unique_ptr<Segment> work, const Run& run)
      : segment(std::move(work)),
        share(std::make_shared<MemoryBudget>(run.report()->budget)),
        need(segment->need()),
        needs_consumer(segment->needs_consumer()),
        ends_with_consumer(needs_consumer) {}

  std::unique_ptr<Segment> segment;  // Only the thread that runs the job touches it.
  std::shared_ptr<MemoryBudget> share;
  uint64_t need;
  bool needs_consumer;
  const bool ends_with_consumer;
  std::optional<uint64_t> granted_for{};  // The need that `granted` answers.
  uint64_t granted = 0;
  int retries = 0;
  bool is_running = false;
  bool is_done = false;
  bool has_followers = false;
  std::list<Yield> yields{};
  std::exception_ptr failure{};
};

using JobList = std::list<Job>;

struct Outcome {
  Yield yield;
  std::exception_ptr failure;
  bool may_retry = false;
};

// A job that may not go on is simply not scheduled, so no worker waits for the consumer or for
// memory, and a spare one helps with another job's columns. A quarter of the memory is for batches
// that wait. The rest is granted to jobs as they come to need it, oldest first; and the oldest job
// can always take it back from the others, so the scan cannot stall.
//
// In a warm run, jobs are too short to hand over. The consumer and its helpers each take the next
// job themselves.
class Scheduler final : public BatchSource {
 public:
  Scheduler(Agenda agenda, Run& run)
      : agenda_(std::move(agenda)),
        run_(run),
        most_granted_(agenda_.memory - agenda_.memory / 4),
        most_queued_(std::min(agenda_.memory / 4, kQueuedBytesPerThread * run.threads())),
        most_lookahead_(std::max(kLookaheadPerThread * run.threads(), 2 * run.jobs())),
        rows_left_(agenda_.limit.value_or(UINT64_MAX)),
        lookahead_(agenda_.limit ? 1 : most_lookahead_) {
    ExtendLine();
  }

  std::optional<RowBatch> Next() override {
    std::unique_lock lock(mutex_);
    while (rows_left_ > 0) {
      Dispatch();
      if (jobs_.empty()) break;
      Job& oldest = jobs_.front();
      const auto is_due = [&] {
        return oldest.is_done || oldest.needs_consumer || !oldest.yields.empty() || broken_;
      };
      if (is_warm_ && !is_due()) {
        WorkAsConsumer(lock);
        continue;
      }
      run_.WaitUntil(lock, changed_, is_due);
      if (broken_) RethrowAsError(broken_);
      if (!oldest.yields.empty()) {
        if (RowBatch batch = Take(oldest, lock); batch.rows > 0) return batch;
      } else if (oldest.is_done) {
        Retire(lock);
      } else {
        Begin(oldest);
        Step(jobs_.begin(), lock);
      }
    }
    return std::nullopt;
  }

  bool IsReady() override {
    const std::lock_guard lock(mutex_);
    const auto job = std::ranges::find_if(
        jobs_, [](const Job& one) { return !one.is_done || !one.yields.empty(); });
    return job != jobs_.end() && !job->yields.empty();
  }

 private:
  RowBatch Take(Job& job, std::unique_lock<std::mutex>& lock) {
    Yield yield = std::move(job.yields.front());
    job.yields.pop_front();
    queued_ -= yield.batch.ByteSize();
    const uint64_t wanted = rows_left_;
    rows_left_ -= std::min<uint64_t>(wanted, yield.batch.rows);
    Dispatch();
    lock.unlock();
    for (const auto& [record, rows_before] : yield.corrupt) {
      if (rows_before < wanted) agenda_.on_corrupt(record);
    }
    if (yield.batch.rows > wanted) yield.batch.Truncate(wanted);
    lock.lock();
    return std::move(yield.batch);
  }

  void Retire(std::unique_lock<std::mutex>& lock) {
    Job& oldest = jobs_.front();
    if (oldest.failure) RethrowAsError(oldest.failure);
    // Under a limit, read further ahead only as segments turn out not to be enough.
    const bool is_remote = run_.jobs() > run_.threads();
    if (oldest.need > 0 || (!oldest.has_followers && (is_remote || ++pruned_ > kFewPruned)))
      lookahead_ = std::min(2 * lookahead_, most_lookahead_);
    std::unique_ptr<Segment> segment = std::move(oldest.segment);
    jobs_.pop_front();
    if (!segment) return;
    lock.unlock();
    segment.reset();
    lock.lock();
  }

  void ExtendLine() {
    while (made_ < agenda_.count && jobs_.size() < lookahead_)
      jobs_.emplace_back(agenda_.make(made_++), run_);
  }

  // Hands the oldest jobs that may run to workers. If `own` is one, the caller is to run it.
  bool Dispatch(const Job* own = nullptr) {
    ExtendLine();
    is_warm_ = is_warm_ && run_.is_warm();
    if (is_warm_) return false;
    bool has_own = false;
    const auto start = [&](JobList::iterator job) {
      if (&*job != own) run_.tasks().Submit([this, job] { Work(job); });
      has_own |= &*job == own;
      return true;
    };
    StartJobs(start);
    // Jobs are suspended for the oldest only once they can get no further, as they lose their
    // pages.
    if (running_ == 0 && MakeRoomForOldest()) StartJobs(start);
    return has_own;
  }

  // Of a warm run: the oldest job that may run, which the caller is to run. Else the line's end.
  JobList::iterator TakeJob() {
    auto taken = jobs_.end();
    StartJobs([&](JobList::iterator job) {
      taken = job;
      return false;
    });
    return taken;
  }

  void WorkAsConsumer(std::unique_lock<std::mutex>& lock) {
    const Clock::time_point start = Clock::now();
    const bool is_worth_help = start - run_.context().cache_visit.started > kTimeAlone;
    for (const size_t wanted = is_worth_help ? std::min(run_.threads() - 1, CountWaiting() / 2) : 0;
         helpers_ < wanted; ++helpers_)
      run_.tasks().Submit([this] { Help(); });
    const auto job = TakeJob();
    if (job == jobs_.end()) {
      is_warm_ = running_ > 0;  // Else memory is short.
      if (is_warm_) changed_.wait_for(lock, kLongStep);
    } else {
      Step(job, lock);
      if (Clock::now() - start > kLongStep) is_warm_ = false;
    }
    lock.unlock();
    run_.ReportProgress();
    lock.lock();
  }

  size_t CountWaiting() const {
    return agenda_.count - made_ + std::ranges::count_if(jobs_, [](const Job& job) {
             return !job.is_done && !job.is_running;
           });
  }

  void Help() {
    std::unique_lock lock(mutex_);
    try {
      for (JobList::iterator job; is_warm_ && (job = TakeJob()) != jobs_.end(); Dispatch()) {
        Step(job, lock);
        changed_.notify_one();
      }
    } catch (...) {
      broken_ = std::current_exception();
      changed_.notify_one();
    }
    --helpers_;
  }

  // Calls `start` with the jobs that may run, oldest first, for as long as it returns true.
  template <typename Start>
  void StartJobs(const Start& start) {
    bool may_grant = true;
    size_t place = 0;
    size_t ungranted = 0;
    for (auto job = jobs_.begin(); job != jobs_.end() && place < lookahead_ && rows_left_ > 0;
         ++job, ++place) {
      if (place > 0 && running_ >= run_.jobs()) break;
      if (!job->is_done && !job->is_running && !job->needs_consumer && MayQueue(*job, place)) {
        if (job->granted_for < job->need) {
          if (place == 0 && job->retries > 0) break;
          may_grant = may_grant && (place == 0 ? Grant(*job) : GrantAhead(*job, ungranted));
          if (!may_grant) continue;
        }
        const bool goes_on = start(job);
        Begin(*job);
        if (!goes_on) break;
      }
      if (job->failure || (place == 0 && job->retries > 0)) break;
      if (!job->is_done && job->granted == 0) ++ungranted;
    }
  }

  bool MayQueue(const Job& job, size_t place) const {
    const size_t always_allowed = place == 0 ? 2 : place < run_.threads() ? 1 : 0;
    return job.yields.size() < always_allowed ||
           (queued_ < most_queued_ && job.yields.size() < kMostQueuedBatches);
  }

  // It leaves as much for each older job that has yet to say what it needs, so as not to be
  // suspended for it.
  bool GrantAhead(Job& job, size_t ungranted) {
    const MemoryBudget& budget = run_.budget();
    if (job.need > 0 && granted_ + (ungranted + 1) * job.need > most_granted_) return false;
    return job.retries == 0 && (job.need == 0 || holders_ < run_.jobs()) &&
           budget.used() < budget.limit() / 2 && budget.free() >= job.need + budget.limit() / 4 &&
           Grant(job);
  }

  // Only the need is set aside. A job may plan with more, as long as that is likely to be free.
  bool Grant(Job& job) {
    const uint64_t need = std::min(job.need, most_granted_);
    const uint64_t others = granted_ - job.granted;
    if (others + need > most_granted_ || !job.share->TrySetAside(need)) return false;
    const uint64_t spare = agenda_.memory / 2 - std::min(agenda_.memory / 2, others);
    const size_t takers = run_.jobs() - std::min(run_.jobs() - 1, holders_);
    Book(job, need == 0 ? 0 : std::max(need, spare / takers), job.need);
    return true;
  }

  // Returns whether it lacked a grant, and now has one. No job may be running.
  bool MakeRoomForOldest() {
    if (jobs_.empty() || rows_left_ == 0) return false;
    Job& oldest = jobs_.front();
    if (oldest.is_done || oldest.needs_consumer || !oldest.yields.empty() ||
        oldest.granted_for >= oldest.need)
      return false;
    for (Job& job : jobs_) {
      if (&job == &oldest || job.is_done || !job.granted_for) continue;
      job.segment->Suspend();
      Revoke(job);
    }
    const uint64_t free = std::min(most_granted_, run_.budget().free() + oldest.share->used());
    Book(oldest, oldest.retries == kMostRetries ? free / 8 : free, oldest.need);
    return true;
  }

  void Book(Job& job, uint64_t bytes, std::optional<uint64_t> for_need) {
    holders_ = holders_ - (job.granted > 0 ? 1 : 0) + (bytes > 0 ? 1 : 0);
    granted_ = granted_ - job.granted + bytes;
    job.granted = bytes;
    job.granted_for = for_need;
  }

  void Revoke(Job& job) {
    job.share->TrySetAside(0);
    Book(job, 0, std::nullopt);
  }

  void Begin(Job& job) {
    job.is_running = true;
    ++running_;
  }

  void Work(JobList::iterator job) {
    std::unique_lock lock(mutex_);
    try {
      // A step that gave no rows was a preparation, and what it left is still in this core's cache.
      for (bool goes_on = true; goes_on;) {
        const bool gave_rows = Step(job, lock);
        goes_on = Dispatch(gave_rows ? nullptr : &*job);
        if (job == jobs_.begin() && (gave_rows || job->is_done || !job->yields.empty()))
          changed_.notify_one();
      }
    } catch (...) {
      broken_ = std::current_exception();
      changed_.notify_one();
    }
  }

  // Runs a step without the lock, and returns whether it gave rows.
  bool Step(JobList::iterator job, std::unique_lock<std::mutex>& lock) {
    const Segment::Allowance allowance{job->granted, rows_left_};
    lock.unlock();
    Outcome outcome = Attempt(job, allowance);
    const bool is_done = outcome.yield.is_last || (outcome.failure && !outcome.may_retry);
    if (outcome.may_retry) job->segment->Suspend();
    if (is_done && !job->ends_with_consumer) job->segment.reset();
    lock.lock();

    job->is_running = false;
    --running_;
    job->is_done = is_done;
    if (is_done || outcome.may_retry) Revoke(*job);
    if (is_done) job->failure = outcome.failure;
    if (!is_done) job->need = job->segment->need();
    job->needs_consumer = !is_done && job->segment->needs_consumer();
    job->retries += outcome.may_retry ? 1 : 0;
    const bool gave_rows = outcome.yield.batch.rows > 0;
    if (gave_rows || !outcome.yield.corrupt.empty()) {
      queued_ += outcome.yield.batch.ByteSize();
      job->yields.push_back(std::move(outcome.yield));
    }
    return gave_rows;
  }

  Outcome Attempt(JobList::iterator job, const Segment::Allowance& allowance) noexcept {
    const auto follow = [&](std::vector<std::unique_ptr<Segment>> segments) {
      JobList followers;
      for (std::unique_ptr<Segment>& segment : segments)
        followers.emplace_back(std::move(segment), run_);
      const std::lock_guard lock(mutex_);
      job->has_followers = !followers.empty();
      jobs_.splice(std::next(job), followers);
      Dispatch();
    };
    try {
      const BudgetScope scope(job->share);
      if (StopFlag() != nullptr) CheckCancelled();
      return {job->segment->Step(allowance, follow), nullptr};
    } catch (const BatchTooLarge& error) {
      return {{},
              std::current_exception(),
              error.kind() == ErrorKind::kOutOfMemory && job->retries < kMostRetries};
    } catch (...) {
      return {{}, std::current_exception()};
    }
  }

  const Agenda agenda_;
  Run& run_;
  const uint64_t most_granted_;
  const uint64_t most_queued_;
  const size_t most_lookahead_;

  std::mutex mutex_;
  std::condition_variable changed_;
  JobList jobs_;
  uint64_t rows_left_;
  size_t lookahead_;
  size_t made_ = 0;
  size_t pruned_ = 0;
  size_t running_ = 0;
  size_t holders_ = 0;  // Of grants.
  uint64_t granted_ = 0;
  uint64_t queued_ = 0;
  bool is_warm_ = run_.is_warm();
  size_t helpers_ = 0;
  std::exception_ptr broken_;  // A failure of the scheduling itself.
};

}  // namespace

std::unique_ptr<BatchSource> Schedule(Agenda agenda, Run& run) {
  return std::make_unique<Scheduler>(std::move(agenda), run);
}

}  // namespace lakesift
