#pragma once

#include "table/kept_metadata.h"
#include "table/snapshot/content_files.h"

namespace lakesift {

// Opens a data file and its deletes, under a view that has the columns of `layout`, which are those
// of `schema`. Both must outlive the result, as must `file`. With `range`, it is only the part that
// a split covers. Errors name the file.
TableFile OpenDataFile(const DataFile& file, const Layout& layout, const Schema& schema,
                       const FileAccess& access, KeptValues& kept_deletes, const FileRange* range);

}  // namespace lakesift
