#pragma once

#include "api/results.h"
#include "base/runtime/lasting_mutex.h"
#include "lakesift/scan.h"
#include "sink/text_sinks.h"

namespace lakesift {

struct Scan::State {
  explicit State(ScanPlan&& planned) : plan(std::make_shared<const ScanPlan>(std::move(planned))) {}

  // The plan of a run that starts now.
  std::shared_ptr<const ScanPlan> Current();
  // Runs the plan, or a variant of it.
  std::shared_ptr<Execution> Start(const std::shared_ptr<const ScanPlan>& variant,
                                   bool is_traced = false);
  // Runs the plan as of now, with columns of plain types.
  std::shared_ptr<Execution> StartPlain();
  std::shared_ptr<const RunReport> LastReport();

  const std::shared_ptr<const ScanPlan> plan;
  std::shared_ptr<State> drawn_from;  // Of a sample or a shuffle, whose runs are that scan's too.
  std::atomic<bool> has_run = false;
  BriefMutex mutex;
  std::shared_ptr<const RunReport> last_report = std::make_shared<const RunReport>(0);
};

}  // namespace lakesift
