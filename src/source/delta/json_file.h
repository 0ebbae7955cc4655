#pragma once

#include "base/buffer.h"
#include "column/text/json_tree.h"
#include "io/storage.h"

namespace lakesift::delta {

// Some whole lines of a file that has one action on each.
struct Lines {
  // Errors are led by the line's place.
  void ForEach(const std::function<void(std::string_view line)>& visit) const;
  // The last action of this name, such as "protocol"; null if there is none. Only lines that
  // mention the name are parsed.
  JsonTree Find(std::string_view name) const;

  Bytes text;
  uint64_t offset = 0;  // In the file.
};

// A commit, or a checkpoint in JSON. One that adds many files is read in pieces. Errors leave the
// path to the caller. Thread-safe.
class JsonFile {
 public:
  // Throws for an empty file.
  JsonFile(Storage& storage, const std::string& path);

  const FileVersion& version() const { return file_->version(); }
  size_t pieces() const;
  // The lines that start in that piece.
  Lines Piece(size_t index) const;

 private:
  std::shared_ptr<const InputFile> file_;
};

}  // namespace lakesift::delta
