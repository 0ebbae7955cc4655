#include "source/iceberg/table_place.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"
#include "read/forward/text_input.h"
#include "table/metadata_files.h"

namespace lakesift::iceberg {
namespace {

constexpr std::string_view kEnding = ".metadata.json";
constexpr std::string_view kHintName = "version-hint.text";

std::string Comparable(std::string_view recorded) {
  std::string path = NormalPath(recorded);
  return path.starts_with("./") ? path.substr(2) : path;
}

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsMetadataName(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  return path.ends_with(kEnding);
}

// Of "v3.metadata.json" and of "00003-<uuid>.metadata.json". It is -1 for one that has none.
int64_t NumberOf(std::string_view name) {
  // A UUID may start with eight digits, and has four more dashes.
  if (std::ranges::count(name, '-') == 4 && name.find('-') == 8) return -1;
  name.remove_prefix(name.starts_with('v') ? 1 : 0);
  int64_t number = -1;
  const char* end = std::from_chars(name.data(), name.data() + name.size(), number).ptr;
  return end != name.data() + name.size() && (*end == '-' || *end == '.') ? number : -1;
}

// What a table's folder of metadata holds.
struct MetadataFolder {
  MetadataFolder(Storage& storage, const std::string& folder) {
    for (Entry& entry : storage.ListQuickly(folder)) {
      const std::string_view name = NameOf(entry.path);
      if (name == kHintName) hint_path = entry.path;
      has_manifest_lists |= name.starts_with("snap-") && name.ends_with(".avro");
      if (!IsMetadataName(name) || name.starts_with('.')) continue;
      const int64_t number = NumberOf(name);
      if (number == 0) first.push_back(entry.path);
      if (number > highest) newest.clear();
      if (number >= highest) newest.push_back(std::move(entry.path));
      highest = std::max(highest, number);
    }
    std::ranges::sort(first);
    std::ranges::sort(newest);
  }

  int64_t highest = -1;
  std::vector<std::string> newest;
  std::vector<std::string> first;  // Those that created a table.
  std::string hint_path;
  bool has_manifest_lists = false;
};

// The name of the file that it points to; empty if there is none.
std::string ReadHint(Storage& storage, const std::string& path) {
  if (path.empty()) return "";
  std::string hint(
      Trim(WithPlace([&] { return path; }, [&] { return ReadWhole(storage, path); }).text()));
  if (hint.empty() || IsMetadataName(hint)) return hint;
  return fmt::format("{}{}{}", std::ranges::all_of(hint, IsDigit) ? "v" : "", hint, kEnding);
}

// A failed commit leaves a file too, so of several with the highest number only the hint can tell.
std::optional<std::string> NewestIn(Storage& storage, const std::string& folder) {
  MetadataFolder found(storage, folder);
  if (found.newest.empty() && !found.has_manifest_lists) return std::nullopt;
  const std::string hint = ReadHint(storage, found.hint_path);
  // A commit may have come in between.
  if (NumberOf(hint) > found.highest) found = MetadataFolder(storage, folder);
  if (NumberOf(hint) > found.highest)
    FailBadData("{}{} is missing, though {} names it", folder, hint, kHintName);
  if (found.newest.empty()) FailBadData("{} has Iceberg's manifests, but no *{}", folder, kEnding);
  if (std::ranges::count(found.newest, folder + hint) > 0) return folder + hint;
  for (const std::vector<std::string>* rivals : {&found.newest, &found.first}) {
    if (rivals->size() > 1)
      FailBadData(
          "{} and {} have the same number, so only a catalog can tell which metadata is current; "
          "open that file, or give the catalog",
          (*rivals)[0], NameOf((*rivals)[1]));
  }
  return found.newest[0];
}

// Nothing for one that is too large to be metadata.
std::optional<std::string> ReadText(Storage& storage, const std::string& path) {
  return WithPlace([&] { return storage.Shown(path); },
                   [&]() -> std::optional<std::string> {
                     Counters uncounted;
                     const std::shared_ptr<const InputFile> file = storage.Open(path, uncounted);
                     const std::unique_ptr<ByteStream> stream =
                         Decompressed(StreamOf(file, {0, file->version().size}, uncounted));
                     Buffer text;
                     for (size_t size = std::min(file->version().size, kMostDocumentBytes) + 1;
                          Fill(*stream, text, size); size *= 2) {
                       if (size > kMostDocumentBytes) return std::nullopt;
                     }
                     return std::string(text.as<char>(), text.size());
                   });
}

MetadataFile ReadMetadataFile(Storage& storage, const std::string& path,
                              std::optional<std::string> root) {
  std::optional<std::string> text = ReadText(storage, path);
  if (!text)
    Fail(ErrorKind::kUnsupported, "{}: it is larger than {}", storage.Shown(path),
         FormatBytes(kMostDocumentBytes));
  return {path, std::move(*text), std::move(root)};
}

std::optional<std::string> RootAbove(const Storage& storage, const std::string& path) {
  constexpr std::string_view kFolder = "/metadata/";
  const std::string absolute =
      storage.IsRemote(path)
          ? path
          : std::filesystem::path(storage.Absolute(path)).lexically_normal().string();
  const std::string folder = absolute.substr(0, absolute.rfind('/') + 1);
  if (storage.Shown(path) != path || !folder.ends_with(kFolder)) return std::nullopt;
  return folder.substr(0, folder.size() - kFolder.size() + 1);
}

}  // namespace

TablePlace::TablePlace(Storage& storage, std::string_view location, std::optional<std::string> root)
    : storage_(storage),
      location_(AsFolder(Comparable(location))),
      root_(std::move(root).value_or(location_)) {}

std::string TablePlace::PathOf(std::string_view recorded) const {
  std::string path = Comparable(recorded);
  if (path.starts_with(location_)) return path.replace(0, location_.size(), root_);
  CheckReachable(path, root_, storage_.options().file_system != nullptr);
  return path;
}

std::optional<MetadataFile> FindMetadata(Storage& storage, const std::string& source,
                                         bool is_named) {
  if (storage.IsPattern(source)) return std::nullopt;
  if (storage.Shown(source) == source && storage.HasSubfolder(source, "metadata")) {
    const std::string root = AsFolder(source);
    const std::optional<std::string> path = NewestIn(storage, root + "metadata/");
    return path ? std::optional(ReadMetadataFile(storage, *path, root)) : std::nullopt;
  }
  if (!(is_named || IsMetadataName(storage.Shown(source))) || storage.IsFolder(source, false))
    return std::nullopt;
  if (is_named) return ReadMetadataFile(storage, source, RootAbove(storage, source));
  // Any JSON file may have such a name.
  std::optional<std::string> text = ReadText(storage, source);
  if (!text || (text->find(R"("format-version")") == std::string::npos &&
                text->find(R"("table-uuid")") == std::string::npos))
    return std::nullopt;
  return MetadataFile{source, std::move(*text), RootAbove(storage, source)};
}

}  // namespace lakesift::iceberg
