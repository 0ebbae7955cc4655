#include "table/metadata_files.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "read/drive.h"

namespace lakesift {
namespace {

// Empty if it has none.
std::string_view SchemeOf(std::string_view path) {
  const size_t slash = path.find('/');
  return slash != std::string_view::npos && slash > 1 && path[slash - 1] == ':'
             ? path.substr(0, slash - 1)
             : "";
}

}  // namespace

Bytes ReadWhole(Storage& storage, const std::string& path, uint64_t most) {
  Counters uncounted;
  const std::shared_ptr<const InputFile> file = storage.Open(path, uncounted);
  const ByteRange all{0, file->version().size};
  if (all.length > most) Fail(ErrorKind::kUnsupported, "it is larger than {}", FormatBytes(most));
  return all.length == 0 ? Bytes() : ReadCoalesced(*file, {&all, 1}, uncounted)[0];
}

void FailNotATable(Storage& storage, std::span<const std::string> sources, std::string_view why) {
  if (sources.size() == 1) storage.ListFiles(sources[0], false);
  Fail(ErrorKind::kInvalidArgument, "{}: {}", storage.Shown(sources[0]), why);
}

std::string NormalPath(std::string_view recorded) {
  const std::string_view scheme = SchemeOf(recorded);
  if (scheme.empty()) return std::string(recorded);
  const std::string_view rest = recorded.substr(scheme.size() + 1);
  for (const std::string_view name : {"s3", "s3a", "s3n"}) {
    if (EqualsIgnoringCase(scheme, name)) return std::string("s3:").append(rest);
  }
  if (!EqualsIgnoringCase(scheme, "file")) return std::string(recorded);
  for (const std::string_view host : {"///", "//localhost/"}) {
    if (rest.starts_with(host)) return std::string(rest.substr(host.size() - 1));
  }
  return std::string(rest);
}

void CheckReachable(const std::string& path, const std::string& root, bool has_own_file_system) {
  const auto refuse = [&](std::string_view why) {
    Fail(ErrorKind::kUnsupported, "a file has the external path {}, which {}",
         path.substr(0, path.find('?')), why);
  };
  const Cloud cloud = CloudOf(path);
  if (SchemeOf(path).empty()) {
    if (root.find("://") != std::string::npos) refuse("a table in remote storage may not name");
  } else if (!has_own_file_system && cloud != Cloud::kS3) {
    if (cloud == Cloud::kNone)
      refuse("needs a file system of its own, such as one of fsspec or pyarrow");
    // These are sent a token as it is, which would be one for the table's own cloud.
    if (CloudOf(root) != Cloud::kNone && CloudOf(root) != cloud)
      refuse("a table in another cloud may not name");
  }
}

}  // namespace lakesift
