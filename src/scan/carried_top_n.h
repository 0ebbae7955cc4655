#pragma once

#include "scan/plan.h"
#include "scan/run.h"

namespace lakesift {

// The plan's rows in its order, for sources that cannot be come back to: one pass in source order
// carries whole rows for as long as they may win. `plan` and `run` must outlive the result.
std::unique_ptr<BatchSource> ScanCarryingRows(const ScanPlan& plan, Run& run);

}  // namespace lakesift
