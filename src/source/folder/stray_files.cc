#include "source/folder/stray_files.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/runtime/fork_lock.h"
#include "base/text.h"
#include "codec/compress.h"

namespace lakesift {
namespace {

enum class Role : uint8_t { kData, kNoData, kLeftover, kOutOfPlace };

std::string_view NameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Text formats go by many names, so only a binary format rules other extensions out.
bool IsOfAnotherFormat(std::string_view name, std::string_view format) {
  const auto is_format = [&](std::string_view other) { return EqualsIgnoringCase(format, other); };
  if (!is_format("parquet") && !is_format("orc") && !is_format("avro") && !is_format("arrow"))
    return false;
  static const LazyRE2 kKnown = {
      R"((?i)\.(parquet|orc|avro|arrow|[ctp]sv|txt|log|jsonl?|ndjson|puffin|text)$)"};
  std::string extension;
  return RE2::PartialMatch(WithoutCompressionSuffix(name), *kKnown, &extension) &&
         !is_format(extension);
}

Role RoleOf(std::string_view path, std::string_view format) {
  const std::string_view name = NameOf(path);
  // Most tables have nothing else, and need not wait for the expressions to compile.
  for (const std::string_view extension : {".parquet", ".orc", ".avro"}) {
    if (name.ends_with(extension) && (format.empty() || format == extension.substr(1)))
      return Role::kData;
  }
  static const LazyRE2 kNoData = {
      R"((?i)^(?:readme|licen[cs]e|(?-i:NOTICE|CHANGELOG))(?:\.txt)?$|^(?:thumbs\.db|desktop\.ini)$|^~\$|)"
      R"(_\$folder\$$|:zone\.identifier$|\.(?:md|rst|html?|pdf|docx?|png|jpe?g|svg|py|ipynb|sh|sql|)"
      R"(ya?ml|toml|avsc|crc|md5|sha\d+|checksum|metadata|lock|done|success)$)"};
  // Dask names whole files "0.part", and the AWS tools end an unfinished one in eight hex digits.
  static const LazyRE2 kLeftover = {
      R"((?i)~$|^#.*#$|\.(?:tmp|temp|bak|bkp|backup|old|orig|save|swp|_copying_|crdownload|download|)"
      R"(partial|filepart|gstmp|aria2|in-?progress|pending)(?:[-_.]?\d*|\.[0-9a-f-]{36})$|)"
      R"(\.(?:parquet|orc|avro|[ctp]sv|jsonl?|ndjson|gz|zst|bz2|xz)\.part$)"};
  static const LazyRE2 kUnfinishedDownload = {
      R"(\.(?:parquet|orc|avro|[ctp]sv|jsonl?|ndjson|gz|zst|bz2|xz)\.\d*[a-fA-F][[:xdigit:]]*$)"};
  static const LazyRE2 kDescription = {
      R"((?i)manifest$|(?:^|[-_.])manifest(?:-summary|-files)?\.json$|[0-9a-f]{12}-manifest\.csv$|)"
      R"(^deletion_vector_[0-9a-f-]{36}\.bin$|)"
      R"(^(?:metadata|schema|datapackage|dataset_infos?|dataset-metadata)\.json$)"};
  const auto no_fork = HoldOffFork();
  if (RE2::PartialMatch(name, *kNoData)) return Role::kNoData;
  if (RE2::PartialMatch(WithoutCompressionSuffix(name), *kLeftover) ||
      (name.size() - name.rfind('.') == 9 && RE2::PartialMatch(name, *kUnfinishedDownload)))
    return Role::kLeftover;
  return RE2::PartialMatch(name, *kDescription) || IsOfAnotherFormat(name, format)
             ? Role::kOutOfPlace
             : Role::kData;
}

}  // namespace

void DropStrayFiles(std::vector<Entry>& entries, std::string_view format,
                    std::vector<std::string>& left_out) {
  std::erase_if(entries, [&](const Entry& entry) {
    const Role role = entry.is_folder() ? Role::kData : RoleOf(entry.path, format);
    if (role > Role::kNoData) left_out.push_back(entry.path);
    return role != Role::kData;
  });
}

bool IsOnlyOutOfPlace(std::string_view path, std::string_view format) {
  return RoleOf(path, format) == Role::kOutOfPlace;
}

const std::string* FindCopy(const std::vector<std::string>& paths) {
  // At the end of a folder's name, before a file's extensions, or at the start of either.
  static const LazyRE2 kMark = {
      R"((?i)(?: ?\(\d+\)| \([^/]*conflicted copy[^/]*\)| \d|(?: - |[ _.-])(?:copy|backup|bak|old|tmp)(?: \d+)?))"
      R"((\.[^/]*$|/)|(^|/)copy of )"};
  constexpr std::string_view kHints[] = {"(", " ", "opy", "bak", "backup", "old", "tmp"};
  if (paths.empty()) return nullptr;
  const size_t common =
      std::ranges::mismatch(paths.front(), paths.back()).in1 - paths.front().begin();
  for (const std::string& path : paths) {
    std::string original(WithoutCompressionSuffix(path));
    if (original != path && std::ranges::binary_search(paths, original)) return &path;
    // What all paths share has no mark, and the expression takes a while to compile.
    if (std::ranges::none_of(kHints, [&](std::string_view hint) {
          return path.find(hint, common) != std::string::npos;
        }))
      continue;
    const size_t start = path.substr(0, common).rfind('/') + 1;
    original = path.substr(start);
    const auto no_fork = HoldOffFork();
    if (RE2::Replace(&original, *kMark, "\\1\\2") &&
        std::ranges::binary_search(paths, path.substr(0, start) + original))
      return &path;
  }
  return nullptr;
}

}  // namespace lakesift
