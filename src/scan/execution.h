#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "scan/plan.h"
#include "scan/run.h"

namespace lakesift {

// One run from start to end, as its consumer sees it. Its threads and memory are let go as soon as
// it ends, fails or is destroyed. Use from one thread at a time.
class Execution final : public BatchSource {
 public:
  using Starter = std::function<std::unique_ptr<BatchSource>(Run&)>;

  // A traced run leaves a RunTrace in its report.
  explicit Execution(const std::shared_ptr<const ScanPlan>& plan, bool is_traced = false);
  // `start` is kept, with whatever it owns, for as long as the source that it makes.
  Execution(const ScanOptions& options, size_t conjuncts, Starter start, bool is_remote = false);
  ~Execution() override;

  const std::shared_ptr<RunReport>& report() const { return report_; }

  // A batch that has left the memory budget. After the end or a failure, it repeats that.
  std::optional<RowBatch> Next() override;

 private:
  struct Live {
    Live(const ScanOptions& options, size_t conjuncts, Starter starter, bool is_remote)
        : start(std::move(starter)), run(options, conjuncts, is_remote), source(start(run)) {}

    Starter start;
    Run run;
    std::unique_ptr<BatchSource> source;
  };

  std::unique_ptr<Live> live_;
  std::shared_ptr<RunReport> report_;
  std::exception_ptr failure_;
  pid_t process_;
};

}  // namespace lakesift
