#pragma once

#include "io/storage.h"
#include "table/snapshot/data_file.h"

// How the log names data files and their deletion vectors.

namespace lakesift::delta {

struct VectorDescriptor {
  std::string_view storage_type;
  std::string_view path_or_inline;
  std::optional<uint64_t> offset{};
  uint64_t size = 0;
  uint64_t count = 0;
};

struct FileName {
  std::string_view uri;
  std::optional<VectorDescriptor> vector{};
};

// A hash of a file's path and its vector, which is wide enough to stand for them.
struct FileKey {
  bool operator==(const FileKey&) const = default;

  uint64_t low = 0;
  uint64_t high = 0;
};

// Immutable.
class FileNames {
 public:
  // `root` ends in "/".
  FileNames(const Storage& storage, std::string root);

  // The same however the path is spelt.
  FileKey KeyOf(const FileName& name) const;
  // These throw for a file that the table may not name. A relative `uri` lies beneath `folder` of
  // the table.
  std::string PathOf(std::string_view uri, std::string_view folder = "") const;
  DeletionVector VectorOf(const VectorDescriptor& descriptor) const;

 private:
  std::string root_;
  std::string normal_root_;
  bool has_own_file_system_;
};

}  // namespace lakesift::delta
