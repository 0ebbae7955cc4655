#pragma once

#include "query/order/mapping_cache.h"
#include "query/plan/row_id.h"

namespace lakesift {

struct TopRows {
  // The first rows in the plan's order, up to its limit, among the files that were searched.
  std::vector<RowId> ids{};
  // Those without random access; or all, if the limit leaves too many rows to be worth a search.
  std::vector<uint32_t> unsearched{};
  double weight = 0;           // What it has added to the run's progress.
  bool has_open_ties = false;  // The rows may be a few too many, and have still to be sorted.
};

// Reads only filter columns and sort keys, best bound first, and stops when no bound can beat the
// rows found. It adds every file to the metrics. Requires a limit above 0. Call it in a task.
TopRows FindTopRows(MappingCache& files);

}  // namespace lakesift
