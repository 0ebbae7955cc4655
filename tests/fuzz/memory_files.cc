#include "fuzz/memory_files.h"

#include <algorithm>

#include "lakesift/error.h"

namespace lakesift::fuzz {

MemoryFiles::MemoryFiles(std::string_view archive) {
  constexpr std::string_view kMark = "\n@file ";
  for (size_t start = archive.rfind(kMark); start != std::string_view::npos;
       start = archive.rfind(kMark)) {
    const std::string_view file = archive.substr(start + kMark.size());
    if (const size_t end = file.find('\n'); end != std::string_view::npos)
      files_["/data/" + std::string(file.substr(0, end))] = file.substr(end + 1);
    archive = archive.substr(0, start);
  }
  preface_ = archive;
}

std::optional<FileInfo> MemoryFiles::Stat(const std::string& path) {
  if (const auto file = files_.find(path); file != files_.end())
    return FileInfo{.size = file->second.size(), .version = "0.000000000"};
  return List(path).empty() ? std::nullopt : std::optional(FileInfo{.is_folder = true});
}

std::vector<FileInfo> MemoryFiles::List(const std::string& folder) {
  std::vector<FileInfo> children;
  for (const auto& [path, content] : files_) {
    if (!path.starts_with(folder + "/")) continue;
    const std::string rest = path.substr(folder.size() + 1);
    const std::string name = rest.substr(0, rest.find('/'));
    if (!name.empty() && (children.empty() || children.back().name != name))
      children.push_back({name, name != rest, content.size()});
  }
  return children;
}

void MemoryFiles::Read(const std::string& path, uint64_t offset, std::span<uint8_t> out) {
  const std::string_view content = files_.at(path);
  if (offset > content.size() || out.size() > content.size() - offset)
    throw Error(ErrorKind::kIo, "a read goes past the end of the file");
  std::copy_n(content.begin() + offset, out.size(), out.begin());
}

}  // namespace lakesift::fuzz
