#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "format/reader.h"
#include "io/input_file.h"

namespace lakesift {

// The columns that every table has besides its own, in the order of FileTable::fields().
enum class VirtualColumn : uint8_t { kFile, kRow, kRowId };

// A row id is the file's number above this many bits of row number.
inline constexpr int kRowIdShift = 48;

// A file whose metadata has been read. It holds no descriptor.
struct TableFile {
  uint32_t number = 0;
  std::string path;
  FileVersion version;
  std::shared_ptr<const FileReader> reader;

  // Throws if the file is no longer this version.
  std::unique_ptr<InputFile> Connect() const;
};

// A pinned list of files. Each is pinned to the version that is first seen. Thread-safe.
class FileTable {
 public:
  // Lists the sources, and opens nothing.
  FileTable(const std::vector<std::string>& sources, OpenOptions options);

  std::span<const std::string> paths() const { return paths_; }

  // That of the first file.
  const Schema& schema() const { return First().file.reader->schema(); }
  // The schema's fields, then the virtual columns.
  std::span<const Field> fields() const { return First().fields; }
  std::optional<VirtualColumn> VirtualColumnAt(const FieldPath& path) const;

  // Errors name the file.
  TableFile Open(size_t number, Counters& counters) const;
  // Known once the file has been opened.
  std::optional<uint64_t> RowsOf(size_t number) const;

 private:
  struct FirstFile {
    TableFile file;
    std::vector<Field> fields;
  };
  struct Seen {
    FileVersion version;
    uint64_t rows;
  };

  const FirstFile& First() const;
  TableFile ReadMetadata(size_t number, Counters& counters) const;

  std::vector<std::string> paths_;
  OpenOptions options_;

  mutable std::mutex first_mutex_;
  mutable std::optional<FirstFile> first_;
  mutable std::mutex seen_mutex_;
  mutable std::vector<std::optional<Seen>> seen_;
};

}  // namespace lakesift
