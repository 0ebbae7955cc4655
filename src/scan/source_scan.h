#pragma once

#include "scan/plan.h"
#include "scan/run.h"

namespace lakesift {

// The rows of a user's Source. It is read on the consumer's thread, since it may be tied to that
// or need a lock that the consumer holds. `plan` and `run` must outlive the result.
std::unique_ptr<BatchSource> ScanSource(const ScanPlan& plan, Run& run);

}  // namespace lakesift
