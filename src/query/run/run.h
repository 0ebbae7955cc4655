#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "base/runtime/task_group.h"
#include "base/warning_log.h"
#include "read/segment_cursor.h"

namespace lakesift {

class MemoryCache;
class RunTrace;
struct ScanPlan;

// What is left to see of a run, during it and after it.
struct RunReport {
  explicit RunReport(uint64_t memory_limit)
      : budget(std::make_shared<MemoryBudget>(memory_limit)) {}

  Metrics metrics() const;
  // Those of its plan, and then its own.
  std::vector<std::string> Warnings() const;

  Counters counters;
  WarningLog warnings;
  std::shared_ptr<const WarningLog> plan_warnings;  // May be null.
  std::shared_ptr<MemoryBudget> budget;
  std::shared_ptr<RunTrace> trace;  // Null unless the run is being explained.
};

// How many threads of a run compute at once.
size_t ThreadsOf(const ScanOptions& options);

// What the threads of one run share. Whoever submits tasks must stop them before the things that
// they use are destroyed.
class Run {
 public:
  Run(const ScanOptions& options, size_t conjuncts, bool is_remote = false);
  explicit Run(const ScanPlan& plan);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  // These two come before any work.
  void UseCache(const std::optional<Cache>& cache);
  void StartPreload() { context_.cache_visit.is_preload = true; }
  // Whether all that it needs is likely to be in memory. It is then over so soon that the consumer
  // had better do the work than wait for a worker to wake.
  bool is_warm() const { return expects_hits_ && counters().Get(&Metrics::cache_misses) == 0; }
  // Says that some column is not all in memory.
  void ExpectMisses() { expects_hits_.store(false, std::memory_order_relaxed); }
  // Says that what it will Execute is little.
  void ExpectLittleWork() { has_little_work_ = true; }

  size_t threads() const { return threads_; }
  // How many pieces of work may be under way, those that wait for the network included.
  size_t jobs() const { return jobs_; }
  const std::shared_ptr<RunReport>& report() const { return report_; }
  Counters& counters() const { return report_->counters; }
  RunTrace* trace() const { return report_->trace.get(); }
  MemoryBudget& budget() const { return *report_->budget; }
  const ReadContext& context() const { return context_; }
  PassRate& RateOf(size_t conjunct) { return rates_[conjunct]; }
  TaskGroup& tasks() { return tasks_; }

  void AddProgress(double fraction) { progress_.fetch_add(fraction, std::memory_order_relaxed); }

  // These are for the consumer's thread. They report progress, and throw if that cancels the run.
  void ReportProgress();
  void WaitUntil(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
                 const std::function<bool()>& ready);
  // Runs `work` as a task and waits for it; or, if it is little and the run is warm, right here.
  void Execute(const std::function<void()>& work);

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<RunReport> report_;
  size_t threads_;
  size_t jobs_;
  ReadContext context_;
  std::vector<PassRate> rates_;
  ProgressCallback on_progress_;
  std::atomic<double> progress_ = 0;
  Clock::time_point next_report_;
  std::shared_ptr<MemoryCache> cache_;  // May be null.
  std::atomic<bool> expects_hits_ = false;
  bool has_little_work_ = false;
  TaskGroup tasks_;
};

// The batches of a run, in their final layout. Use from one thread at a time.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  // Nothing at the end. After that, or an exception, it must not be called again.
  virtual std::optional<RowBatch> Next() = 0;
  // False if Next might wait for input, which can take any time.
  virtual bool IsReady() { return true; }
};

}  // namespace lakesift
