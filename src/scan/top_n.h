#pragma once

#include <vector>

#include "scan/mapping_cache.h"
#include "scan/row_id.h"

namespace lakesift {

// The identities of the plan's rows in its order, up to its limit. Reads only filter columns and
// sort keys, best bound first, and stops when no bound can beat the rows found. Call on a worker.
// Nothing if one of the files has no random access.
std::optional<std::vector<RowId>> FindTopRows(MappingCache& files);

}  // namespace lakesift
