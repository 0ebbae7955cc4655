#pragma once

#include <span>

#include "column/column.h"

namespace lakesift {

// Consecutive rows of one of several columns.
struct RowRun {
  uint32_t source = 0;
  uint32_t first = 0;
  uint32_t size = 0;
};

// As Gather, for short runs that lie far apart in memory. The sources are of one plain type.
Column JoinRuns(std::span<const Column* const> sources, std::span<const RowRun> runs);

}  // namespace lakesift
