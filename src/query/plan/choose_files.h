#pragma once

#include "query/plan/plan.h"

namespace lakesift {

// The plan's filter as its table source takes it. `plan` must outlive the result.
Request RequestOf(const ScanPlan& plan);

// Sets the plan's files to those that neither their paths nor the table's metadata rule out.
void ChooseFiles(ScanPlan& plan);

// Offers `take` the plan's files whose every row is known to pass, with how many rows they have.
// Returns the files that it has not taken.
std::vector<uint32_t> OfferProvenFiles(
    const ScanPlan& plan, const std::function<bool(uint32_t file, uint64_t rows)>& take);

}  // namespace lakesift
