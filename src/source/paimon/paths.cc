#include "source/paimon/paths.h"

#include <algorithm>

#include "base/text.h"
#include "source/paimon/binary_row.h"
#include "source/paimon/java_text.h"

#include "table/metadata_files.h"

namespace lakesift::paimon {
namespace {

std::string Escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\{}[]^\x7F";
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    escaped += byte < ' ' || kSpecial.find(c) != std::string_view::npos
                   ? fmt::format("%{:02X}", byte)
                   : std::string(1, c);
  }
  return escaped;
}

}  // namespace

Paths::Paths(std::string root, const Definition& definition, bool has_own_file_system)
    : root_(std::move(root)), definition_(definition), has_own_file_system_(has_own_file_system) {
  const std::string folder = OptionOr(definition.options, "data-file.path-directory", "");
  data_folder_ = root_ + folder + (folder.empty() || folder.ends_with('/') ? "" : "/");
}

std::string Paths::OfDataFile(const EntryHead& entry) {
  if (!entry.external_path.empty()) return External(entry.external_path);
  std::string& folder = partition_folders_[entry.partition];
  if (folder.empty()) folder = FolderOf(entry.partition);
  return fmt::format("{}bucket-{}/{}", folder, entry.bucket, entry.name);
}

std::string Paths::OfIndexFile(const EntryHead& entry) {
  const bool is_with_data =
      !entry.external_path.empty() || Flag(definition_.options, "index-file-in-data-file-dir");
  return is_with_data ? OfDataFile(entry) : root_ + "index/" + entry.name;
}

std::string Paths::FolderOf(const std::string& partition) const {
  const Options& options = definition_.options;
  const auto text_of = Flag(options, "partition.legacy-name", true) ? LegacyText : CastText;
  const BinaryRow row(partition);
  std::string folder = data_folder_;
  for (size_t i = 0; i < definition_.partition_keys.size(); ++i) {
    const Member& column = definition_.columns[definition_.partition_keys[i]];
    const std::optional<Scalar> value = row.Exact(i, column.type);
    std::string text = value ? text_of(*value, column.type) : "";
    if (IsBlank(text)) text = OptionOr(options, "partition.default-name", "__DEFAULT_PARTITION__");
    folder += Escaped(column.name) + "=" + Escaped(text) + "/";
  }
  return folder;
}

std::string Paths::External(const std::string& uri) const {
  std::string path = NormalPath(uri);
  CheckReachable(path, root_, has_own_file_system_);
  return path;
}

}  // namespace lakesift::paimon
