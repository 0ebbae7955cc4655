#include "query/execution.h"

#include <unistd.h>

#include "base/runtime/host.h"
#include "query/rows/rows.h"
#include "query/run/run_trace.h"
#include "query/summary/summary.h"

namespace lakesift {

class Execution::Live final : public BatchSource {
 public:
  Live(const ScanOptions& options, size_t conjuncts, Starter start, bool is_remote)
      : start_(std::move(start)), run_(options, conjuncts, is_remote), source_(start_(run_)) {}
  Live(const Live&) = delete;
  Live& operator=(const Live&) = delete;
  ~Live() override { run_.tasks().Stop(); }

  Run& run() { return run_; }
  bool IsReady() override { return source_->IsReady(); }

  std::optional<RowBatch> Next() override {
    std::optional<RowBatch> batch = source_->Next();
    if (!batch) return batch;
    for (const Column& column : batch->columns) column.LeaveBudget();
    run_.counters().Add(&Metrics::rows, batch->rows);
    return batch;
  }

 private:
  Starter start_;
  Run run_;
  std::unique_ptr<BatchSource> source_;
};

Execution::Execution(const std::shared_ptr<const ScanPlan>& plan, bool is_traced)
    : Execution(
          plan->options, InputOf(*plan).filter.size(),
          [plan, is_traced](Run& run) {
            if (is_traced) run.report()->trace = std::make_shared<RunTrace>();
            plan->table->StartRun();
            // A user's Source, or a pipe, may take any time.
            if (plan->table->source().delegate() == nullptr && plan->table->listing().is_repeatable)
              run.UseCache(plan->table->options().cache);
            run.report()->plan_warnings = plan->warnings;
            for (const MetricField& field : MetricFields())
              run.counters().Add(field.member, InputOf(*plan).skipped.*field.member);
            return StartRows(*plan, run);
          },
          plan->table->listing().is_remote) {}

Execution::Execution(const ScanOptions& options, size_t conjuncts, Starter start, bool is_remote)
    : live_(std::make_unique<Live>(options, conjuncts, std::move(start), is_remote)),
      report_(live_->run().report()),
      process_(getpid()) {}

Execution::~Execution() {
  // A forked child has none of the threads, and waiting for them would never end.
  if (getpid() != process_) std::ignore = live_.release();
  if (!live_) return;
  const HostUnlocked unlocked;
  live_.reset();
}

std::optional<RowBatch> Execution::Next() {
  if (failure_) RethrowAsError(failure_);
  if (!live_) return std::nullopt;
  if (getpid() != process_)
    Fail(ErrorKind::kInvalidArgument,
         "this run began before the process forked; run the scan again");
  const HostUnlocked unlocked;
  try {
    if (std::optional<RowBatch> batch = live_->Next()) return batch;
  } catch (...) {
    failure_ = std::current_exception();
  }
  live_.reset();
  return Next();
}

void Execution::Consume(const std::function<void(BatchSource&, Run&)>& consume) {
  const HostUnlocked unlocked;
  const std::unique_ptr<Live> live = std::move(live_);
  consume(*live, live->run());
}

}  // namespace lakesift
