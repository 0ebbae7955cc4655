#pragma once

#include "query/plan/plan.h"

namespace lakesift {

// Reads the plan's columns at the rows that pass its filter into its table's cache, until that is
// full. Throws for a table that has no cache.
void Preload(ScanPlan plan);

}  // namespace lakesift
