#pragma once

#include "io/storage.h"

namespace lakesift::iceberg {

// Where a table's files are now, which may not be where its metadata says. Immutable.
class TablePlace {
 public:
  // What was recorded beneath `location` is beneath `root`, which ends in "/". Without one, the
  // table has not moved. `storage` must outlive this.
  TablePlace(Storage& storage, std::string_view location, std::optional<std::string> root);

  Storage& storage() const { return storage_; }
  const std::string& root() const { return root_; }
  // Throws for a file that the table may not name.
  std::string PathOf(std::string_view recorded) const;

 private:
  Storage& storage_;
  std::string location_;
  std::string root_;
};

struct MetadataFile {
  std::string path;
  std::string json;
  std::optional<std::string> root;  // Of the table that it lies in, if its path shows one.
};

// The current metadata of the table whose folder `source` is, or the file of metadata that it is.
// Nothing if it is neither. With `is_named`, any file is taken for one.
std::optional<MetadataFile> FindMetadata(Storage& storage, const std::string& source,
                                         bool is_named);

}  // namespace lakesift::iceberg
