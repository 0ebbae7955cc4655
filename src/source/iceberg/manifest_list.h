#pragma once

#include "io/storage.h"
#include "source/iceberg/table_metadata.h"

namespace lakesift::iceberg {

struct ManifestInfo {
  std::string path;  // As it is recorded.
  bool has_deletes = false;
  int64_t sequence = 0;
  // The rest is not known for a snapshot without a list.
  std::optional<int64_t> spec{};
  std::optional<uint64_t> size{};
  std::optional<uint64_t> live_files{};
  std::optional<uint64_t> entries{};
  std::optional<uint64_t> live_rows{};
  FilePartition partitions{};
};

// In the list's order, which is mostly the newest first. Errors leave the path to the caller.
std::vector<ManifestInfo> ReadManifestList(Storage& storage, const std::string& path,
                                           const TableMetadata& table);

}  // namespace lakesift::iceberg
