#pragma once

#include <memory>

#include "scan/plan.h"
#include "scan/run.h"

namespace lakesift {

// The plan's rows in source order. Files are opened and segments read ahead of the consumer, in
// parallel, as far as the run's allowances go. `plan` and `run` must outlive the result, whose
// destruction stops the run.
std::unique_ptr<BatchSource> ScanInSourceOrder(const ScanPlan& plan, Run& run);

}  // namespace lakesift
