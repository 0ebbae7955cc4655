#include "source/iceberg/iceberg_source.h"

#include "base/text.h"
#include "io/http/url.h"
#include "source/iceberg/live_files.h"
#include "source/iceberg/vended_storage.h"
#include "table/metadata_files.h"
#include "table/snapshot/snapshot.h"
#include "table/versions.h"

namespace lakesift::iceberg {
namespace {

class IcebergSnapshot final : public Snapshot {
 public:
  // `root` is where the table seems to be. `origin` is where `json` came from.
  IcebergSnapshot(Storage& storage, const JsonTree& json, const VersionOptions& version,
                  std::optional<std::string> root, std::string origin, JsonTree stored)
      : table_(json, version),
        place_(storage, table_.location(), std::move(root)),
        origin_(std::move(origin)),
        info_{kName, place_.root(),
              table_.snapshot() ? fmt::format("snapshot {}", table_.snapshot()->id) : "no snapshot",
              table_.layout(), std::move(stored)} {}

  const TableInfo& info() const override { return info_; }
  FoundFiles Find(const FileSearch& search) const override {
    return FindLiveFiles(table_, place_, search);
  }
  std::vector<Commit> History() const override { return table_.history(); }
  std::optional<int64_t> id() const override {
    const auto& snapshot = table_.snapshot();
    return snapshot ? std::optional(snapshot->id) : std::nullopt;
  }
  Metadata Describe() const override {
    Metadata lines = table_.description();
    lines.emplace_back("metadata", origin_);
    return lines;
  }

 private:
  TableMetadata table_;
  TablePlace place_;
  std::string origin_;
  TableInfo info_;
};

void CheckOptions(const VersionOptions& version) {
  CheckOneChoice(version);
  if (version.branch && (version.snapshot || version.tag))
    Fail(ErrorKind::kInvalidArgument,
         "Iceberg's snapshots and tags belong to no branch, so branch cannot go with them");
  if (!version.options.empty())
    Fail(ErrorKind::kInvalidArgument,
         "options are for a Paimon table, and this is an Iceberg table");
}

// A table that writes its metadata elsewhere cannot be found from that.
bool LiesInItsTable(const JsonTree& json) {
  const JsonTree& elsewhere = json["properties"]["write.metadata.path"];
  return elsewhere.is_null() ||
         AsFolder(NormalPath(elsewhere.text())) ==
             AsFolder(NormalPath(json.Required("location").text())) + "metadata/";
}

TableSourcePtr OpenFile(const std::shared_ptr<Storage>& storage, const MetadataFile& file,
                        const OpenOptions& options) {
  CheckOptions(options.version());
  const std::string shown = storage->Shown(file.path);
  return ReadDocument(shown, file.json, [&](const JsonTree& json) {
    const std::optional<std::string> root = LiesInItsTable(json) ? file.root : std::nullopt;
    if (!root)
      CheckReachable(NormalPath(json.Required("location").text()), shown,
                     options.storage.file_system != nullptr);
    return SourceOf(std::make_shared<const IcebergSnapshot>(*storage, json, options.version(), root,
                                                            shown, JsonTree()),
                    storage);
  });
}

}  // namespace

TableSourcePtr OpenInCatalog(const std::vector<std::string>& names, OpenOptions options) {
  if (names.size() != 1 || !(options.format.empty() || EqualsIgnoringCase(options.format, kName)))
    Fail(ErrorKind::kInvalidArgument,
         "with a catalog, the source is the name of one Iceberg table");
  const CatalogTable table{options.catalog.value_or(""), names[0], options.catalog_options};
  CheckOptions(options.version());
  const LoadedTable loaded = LoadTable(table, options.storage);
  const std::string url = http::Redacted(table.url);
  return WithPlace(
      [&] { return table.name; },
      [&] {
        return AsBadData([&] {
          const JsonTree& json = loaded.answer["metadata"];
          const std::string location = NormalPath(json["location"].text());
          CheckReachable(location, "", options.storage.file_system != nullptr);
          // A split holds no keys, so it says who gives them out.
          const JsonTree stored =
              ApplyProperties(loaded.properties, table, CloudOf(location), options.storage)
                  ? JsonTree::Object({{"catalog", url}, {"name", table.name}})
                  : JsonTree();
          const auto storage = std::make_shared<Storage>(options);
          return SourceOf(std::make_shared<const IcebergSnapshot>(*storage, json, options.version(),
                                                                  std::nullopt, url, stored),
                          storage);
        });
      });
}

TableSourcePtr TryOpen(const std::shared_ptr<Storage>& storage,
                       const std::vector<std::string>& sources, const OpenOptions& options) {
  const bool is_named = EqualsIgnoringCase(options.format, kName);
  if (sources.size() == 1 && (is_named || options.format.empty())) {
    if (const std::optional<MetadataFile> file = FindMetadata(*storage, sources[0], is_named))
      return OpenFile(storage, *file, options);
  }
  if (!is_named) return nullptr;
  FailNotATable(*storage, sources,
                "the format asks for an Iceberg table, which is one file of metadata, or a folder "
                "that has metadata/*.metadata.json");
}

TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options) {
  OpenOptions with_keys = options;
  if (const JsonTree& stored = StoredInfoOf(part);
      !stored.is_null() && !HasOwnKeys(options.storage))
    AskForKeysLater({stored["catalog"].text(), stored["name"].text(), options.catalog_options},
                    with_keys.storage);
  return RestoreSnapshotSource(kName, part, with_keys);
}

}  // namespace lakesift::iceberg
