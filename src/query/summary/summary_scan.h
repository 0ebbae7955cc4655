#pragma once

#include "query/run/run.h"
#include "query/summary/summary.h"

namespace lakesift {

// For a plan with a summary. `plan` and `run` must outlive the result, and the run's tasks must be
// stopped before it is destroyed.
std::unique_ptr<BatchSource> ScanSummary(const ScanPlan& plan, Run& run);

}  // namespace lakesift
