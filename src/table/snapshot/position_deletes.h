#pragma once

#include "table/kept_metadata.h"
#include "table/snapshot/content_files.h"

namespace lakesift {

// Marks the rows that a deletion vector or position deletes take from a data file of `rows`. Files
// that name several data files are read once, and shared through `kept`. Errors name the file.
Bitmap DeletedPositions(const FileDeletes& deletes, uint64_t rows, const FileAccess& access,
                        KeptValues& kept);

}  // namespace lakesift
