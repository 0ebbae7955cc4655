#pragma once

#include "scan/mapping_cache.h"
#include "scan/row_id.h"

// Which rows a table has, and where. Call these on a worker.

namespace lakesift {

// Throws an out-of-range Error if metadata shows that the table does not have this row.
void CheckInRange(MappingCache& files, RowId id);
// The same for rows that have been deleted.
void CheckNotDeleted(MappingCache& files, std::span<const RowId> ids);
[[noreturn]] void FailNoSuchRow(uint64_t row, const std::string& path, uint64_t rows);

// The rows of a file, without deleted ones. Where metadata does not tell, it is read through to
// count them, once.
uint64_t CountRows(MappingCache& files, size_t file);

// The identities of rows given by their number in the table.
std::vector<RowId> Locate(MappingCache& files, std::span<const uint64_t> positions);

}  // namespace lakesift
