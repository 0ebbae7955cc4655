#pragma once

#include <memory>

#include "scan/plan.h"
#include "scan/run.h"

namespace lakesift {

// For a plan with sort keys or with positions: the identities of its rows are found first, and
// the columns are then fetched for those alone. `plan` and `run` must outlive the result.
std::unique_ptr<BatchSource> ScanDeferred(const ScanPlan& plan, Run& run);

}  // namespace lakesift
