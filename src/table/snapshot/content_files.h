#pragma once

#include "io/storage.h"
#include "table/snapshot/data_file.h"
#include "table/table_file.h"

// Opening the data files and delete files of a table.

namespace lakesift {

// What a run needs for that.
struct FileAccess {
  Storage& storage;
  bool verifies_checksums;
  Counters& counters;
};

// Checks the file against what the metadata says of it. With `range`, it is only the part that a
// split covers. Errors name the file.
TableFile OpenContent(const ContentFile& file, const Layout& layout, const FileAccess& access,
                      const FileRange* range = nullptr);

// Calls `visit` with one batch after another of the first leaf of each column of `layout`, which
// the file must have. Errors name the file.
void ForEachBatch(const ContentFile& file, const Layout& layout, const FileAccess& access,
                  const std::function<void(std::span<const Column>)>& visit);

}  // namespace lakesift
