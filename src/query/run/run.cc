#include "query/run/run.h"

#include <algorithm>

#include "base/system.h"
#include "io/cache/tiers.h"
#include "io/input_file.h"
#include "query/plan/plan.h"

namespace lakesift {
namespace {

constexpr std::chrono::milliseconds kReportInterval(50);
// Even a job that only waits for a footer holds some memory.
constexpr uint64_t kBytesPerRemoteJob = uint64_t{8} << 20;

}  // namespace

Metrics RunReport::metrics() const {
  Metrics metrics = counters.Snapshot();
  metrics.peak_memory = budget->peak();
  return metrics;
}

std::vector<std::string> RunReport::Warnings() const {
  std::vector<std::string> messages;
  if (plan_warnings) messages = plan_warnings->Messages();
  std::ranges::move(warnings.Messages(), std::back_inserter(messages));
  return messages;
}

size_t ThreadsOf(const ScanOptions& options) {
  return std::min(options.threads > 0 ? options.threads : SIZE_MAX, UsableCores());
}

Run::Run(const ScanPlan& plan)
    : Run(plan.options, plan.filter.size(), plan.table->listing().is_remote) {
  report_->plan_warnings = plan.warnings;
}

Run::Run(const ScanOptions& options, size_t conjuncts, bool is_remote)
    : report_(std::make_shared<RunReport>(MemoryLimitOf(options))),
      threads_(ThreadsOf(options)),
      jobs_(threads_ + (is_remote
                            ? std::min<uint64_t>(budget().limit() / kBytesPerRemoteJob, kRemoteJobs)
                            : 0)),
      context_{report_->counters},
      rates_(conjuncts),
      on_progress_(options.on_progress),
      next_report_(Clock::now() + kReportInterval),
      tasks_(threads_, jobs_ - threads_, report_->budget) {
  context_.search_bytes = std::clamp<uint64_t>(budget().limit() / 16, 1, context_.search_bytes);
  context_.round_trip_bytes = is_remote ? kRoundTripBytes : 0;
}

Run::~Run() {
  if (cache_)
    cache_->set_warm(counters().Get(&Metrics::bytes_read) == 0 &&
                     counters().Get(&Metrics::cache_misses) == 0);
}

void Run::UseCache(const std::optional<Cache>& cache) {
  if (!cache || cache->tiers()->memory.capacity() == 0) return;
  cache_ = {cache->tiers(), &cache->tiers()->memory};
  expects_hits_ = cache_->is_warm();
}

void Run::ReportProgress() {
  if (!on_progress_ || Clock::now() < next_report_) return;
  if (!on_progress_({std::min(progress_.load(std::memory_order_relaxed), 1.0), report_->metrics()}))
    Fail(ErrorKind::kCancelled, "the scan was interrupted");
  next_report_ = Clock::now() + kReportInterval;
}

void Run::WaitUntil(std::unique_lock<std::mutex>& lock, std::condition_variable& changed,
                    const std::function<bool()>& ready) {
  if (!on_progress_) return changed.wait(lock, ready);
  do {
    if (Clock::now() < next_report_) continue;
    lock.unlock();
    ReportProgress();
    lock.lock();
  } while (!changed.wait_until(lock, next_report_, ready));
}

void Run::Execute(const std::function<void()>& work) {
  if (!has_little_work_ || !is_warm()) return tasks_.Run(work, [this] { ReportProgress(); });
  const BudgetScope scope(report_->budget);
  work();
}

}  // namespace lakesift
