#include "source/paimon/store.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "column/text/json_tree.h"
#include "column/text/value_text.h"
#include "io/listing.h"
#include "table/metadata_files.h"

namespace lakesift::paimon {
namespace {

constexpr int64_t kNewestSnapshotVersion = 3;

}  // namespace

Store::Store(Storage& storage, const std::string& root, const std::string& branch, TimeUnit finest)
    : storage_(storage),
      folder_(branch.empty() ? root : root + "branch/branch-" + branch + "/"),
      finest_(finest) {}

std::vector<std::string> Store::NamesIn(const std::string& kind) const {
  const std::string folder = folder_ + kind + "/";
  std::vector<std::string> names;
  if (!storage_.IsRemote(folder) && !IsLocalFolder(folder)) return names;
  for (Entry& entry : storage_.ListLevels(folder, 1)) {
    if (entry.is_folder()) entry.path.pop_back();
    const std::string name = entry.path.substr(entry.path.rfind('/') + 1);
    if (name.starts_with(kind + "-")) names.push_back(name.substr(kind.size() + 1));
  }
  return names;
}

std::vector<int64_t> Store::IdsIn(const std::string& kind) const {
  std::vector<int64_t> ids;
  for (const std::string& name : NamesIn(kind)) {
    int64_t id = -1;
    std::from_chars(name.data(), name.data() + name.size(), id);
    if (std::to_string(id) == name) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

std::string Store::Text(const std::string& path) const {
  return std::string(ReadWhole(storage_, path).text());
}

Definition Store::ReadSchema(int64_t id) const {
  std::string path = fmt::format("{}schema/schema-{}", folder_, id);
  return WithPlace([&] { return path; }, [&] { return Definition::Parse(Text(path), finest_); });
}

Snapshot Store::SnapshotAt(const std::string& name) const {
  const auto read = [](const JsonTree& json) {
    if (json["version"].is_integer() && json["version"].integer() > kNewestSnapshotVersion)
      Fail(ErrorKind::kUnsupported, "it has version {}, and the newest that is known is {}",
           json["version"].integer(), kNewestSnapshotVersion);
    const auto text_or_empty = [&](const char* key) {
      return json[key].is_null() ? "" : json[key].text();
    };
    return Snapshot{
        json.Required("id").integer(),
        json.Required("schemaId").integer(),
        json.Required("timeMillis").integer(),
        {json.Required("baseManifestList").text(), json.Required("deltaManifestList").text()},
        text_or_empty("indexManifest"),
        text_or_empty("commitKind"),
        json["totalRecordCount"].is_integer() ? std::optional(json["totalRecordCount"].integer())
                                              : std::nullopt};
  };
  return WithPlace([&] { return folder_ + name; },
                   [&] { return ReadDocument("the Paimon snapshot", Text(folder_ + name), read); });
}

std::optional<std::string> RootOf(Storage& storage, const std::string& source) {
  if (storage.Shown(source) != source || !storage.IsFolder(source, false)) return std::nullopt;
  const std::string root = AsFolder(source);
  // Any other remote folder will need this listing anyway.
  if (storage.IsRemote(root) &&
      std::ranges::count(storage.ListLevels(root, 1), root + "schema/", &Entry::path) == 0)
    return std::nullopt;
  return Store(storage, root, "", TimeUnit::kNano).SchemaIds().empty() ? std::nullopt
                                                                       : std::optional(root);
}

}  // namespace lakesift::paimon
