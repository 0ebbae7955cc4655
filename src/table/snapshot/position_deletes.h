#pragma once

#include "table/kept_metadata.h"
#include "table/snapshot/content_files.h"

namespace lakesift {

// Marks the rows that a deletion vector or position deletes take from `file`, which has deletes
// and so many `rows`. Those of several data files are shared through `kept`. Errors name the file.
Bitmap DeletedPositions(const DataFile& file, uint64_t rows, const FileAccess& access,
                        KeptValues& kept);

}  // namespace lakesift
