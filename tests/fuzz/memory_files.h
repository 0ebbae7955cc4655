#pragma once

#include <map>
#include <string>
#include <string_view>

#include "lakesift/storage.h"

namespace lakesift::fuzz {

// Files under /data, unpacked from one input. It serves every path and URL, so whatever an input
// names, nothing else is reached.
class MemoryFiles final : public FileSystem {
 public:
  // Each file is "\n@file ", its name, a line break and its bytes. No size is stored, so that a
  // mutation can grow one file and leave the others whole.
  explicit MemoryFiles(std::string_view archive);

  // What comes before the first file.
  std::string_view preface() const { return preface_; }

  std::optional<FileInfo> Stat(const std::string& path) override;
  std::vector<FileInfo> List(const std::string& folder) override;
  void Read(const std::string& path, uint64_t offset, std::span<uint8_t> out) override;

 private:
  std::string_view preface_;
  std::map<std::string, std::string_view> files_;
};

}  // namespace lakesift::fuzz
