#pragma once

#include <unordered_map>

#include "source/iceberg/manifest.h"
#include "source/iceberg/table_place.h"

namespace lakesift::iceberg {

struct DeleteEntry {
  // Numbers of data files.
  using Scope = std::vector<uint32_t>;

  // Those that it may apply to, before sequence numbers and ranges of paths.
  const Scope* scope = nullptr;
  DeleteFile stored{};  // Whatever its kind. A vector has no file here.
  std::optional<DeletionVector> vector{};
  std::optional<std::vector<int32_t>> equality_ids{};
};

// Finds the data files that deletes apply to. Thread-safe.
class DeleteIndex {
 public:
  // The files must have their recorded paths. They and `place` must outlive this.
  DeleteIndex(std::span<const DataFile> files, const TablePlace& place);

  // Those of a run that may apply to any of the files.
  std::vector<DeleteEntry> Read(const Manifest& manifest, size_t run) const;
  // Gives the same `files` their deletes.
  void Attach(std::vector<std::vector<DeleteEntry>> runs, const TableMetadata& table,
              std::span<DataFile> files) const;

 private:
  using Scopes = std::unordered_map<std::string_view, DeleteEntry::Scope>;

  static const DeleteEntry::Scope* Find(const Scopes& scopes, std::string_view key);

  const TablePlace& place_;
  DeleteEntry::Scope all_;
  Scopes by_path_;
  Scopes by_partition_;
};

}  // namespace lakesift::iceberg
