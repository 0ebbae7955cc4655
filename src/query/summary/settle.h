#pragma once

#include "expr/prune/bounds.h"
#include "query/summary/groups.h"

namespace lakesift {

// What so many rows add to a summary, if their columns' bounds alone tell it exactly.
std::optional<SettledRows> Settle(const Summary& summary, uint64_t rows,
                                  const std::function<Bounds(size_t slot)>& bounds_of);

}  // namespace lakesift
