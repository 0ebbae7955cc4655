#pragma once

#include "query/plan/plan.h"
#include "query/run/run.h"

namespace lakesift {

// For all of these, `plan` and `run` must outlive the result, and the run's tasks must be stopped
// before it is destroyed.

// The rows of any plan.
std::unique_ptr<BatchSource> StartRows(const ScanPlan& plan, Run& run);

// offset.cc: for a plan with an offset.
std::unique_ptr<BatchSource> StartAtOffset(const ScanPlan& plan, Run& run);

// mixing.cc: for a plan with a sample or a shuffle.
std::unique_ptr<BatchSource> StartMixed(const ScanPlan& plan, Run& run);

// So many distinct numbers below `total`, in random order.
std::vector<uint64_t> RandomPositions(uint64_t count, uint64_t total, uint64_t seed);

// The plan with the raw inputs of its output in place of that.
ScanPlan WithRawOutput(ScanPlan plan);

}  // namespace lakesift
