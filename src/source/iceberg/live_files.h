#pragma once

#include "source/iceberg/table_metadata.h"
#include "source/iceberg/table_place.h"
#include "table/snapshot/found_files.h"

namespace lakesift::iceberg {

// The data files of the table's snapshot that `search` does not rule out, oldest first, each with
// its deletes. Call it in a task.
FoundFiles FindLiveFiles(const TableMetadata& table, const TablePlace& place,
                         const FileSearch& search);

}  // namespace lakesift::iceberg
