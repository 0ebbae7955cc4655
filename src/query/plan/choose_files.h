#pragma once

#include "query/plan/plan.h"

namespace lakesift {

// The plan's filter as its table source takes it. `plan` must outlive the result.
Request RequestOf(const ScanPlan& plan);

// Sets the plan's files to those that neither their paths nor the table's metadata rule out.
void ChooseFiles(ScanPlan& plan);

// For counting: takes the files out of the plan whose every row is known to pass, and returns how
// many rows those have.
uint64_t TakeProvenFiles(ScanPlan& plan);

}  // namespace lakesift
