#include "source/iceberg/table_metadata.h"

#include <algorithm>
#include <charconv>

#include "base/terminal_text.h"
#include "column/type_traits.h"
#include "source/iceberg/choose_snapshot.h"
#include "source/iceberg/schema.h"

namespace lakesift::iceberg {
namespace {

constexpr int64_t kNewestFormatVersion = 3;
constexpr int32_t kFirstPartitionFieldId = 1000;

int64_t IntegerOr(const JsonTree& json, int64_t otherwise) {
  return json.is_null() ? otherwise : json.integer();
}

SnapshotInfo ParseSnapshot(const JsonTree& json) {
  SnapshotInfo snapshot{SnapshotId(json.Required("snapshot-id"))};
  if (!json["key-id"].is_null())
    Fail(ErrorKind::kUnsupported, "encrypted tables are not supported");
  if (json["manifest-list"].is_null() && json["manifests"].is_array()) {
    snapshot.manifests = TextsOf(json["manifests"]);
  } else {
    snapshot.manifest_list = json.Required("manifest-list").text();
  }
  for (const auto& [name, value] : json["summary"].members()) {
    uint64_t count = 0;
    if (name.starts_with("total-") && value.is_text() &&
        std::from_chars(value.text().data(), value.text().data() + value.text().size(), count).ec ==
            std::errc())
      snapshot.totals[name] = count;
  }
  return snapshot;
}

std::vector<Commit> ParseHistory(const JsonTree& snapshots) {
  std::vector<Commit> commits;
  for (const JsonTree& snapshot : snapshots.items()) {
    const JsonTree& operation = snapshot["summary"]["operation"];
    commits.push_back({SnapshotId(snapshot.Required("snapshot-id")),
                       snapshot.Required("timestamp-ms").integer(),
                       operation.is_null() ? std::nullopt : std::optional(operation.text())});
  }
  std::ranges::stable_sort(commits, {}, &Commit::millis);
  return commits;
}

// `field` without all that is not on the way down `path`.
TableField Only(TableField field, std::span<const size_t> path) {
  if (!path.empty()) field.MakeStruct({Only(field.members[path[0]], path.subspan(1))});
  return field;
}

}  // namespace

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(fields,
                             [](const PartitionField& field) { return field.transform.is_void(); });
}

TableMetadata::TableMetadata(const JsonTree& json, const VersionOptions& version) {
  if (const int64_t format = json.Required("format-version").integer();
      format < 1 || format > kNewestFormatVersion)
    Fail(ErrorKind::kUnsupported,
         "Iceberg's format version {} is not supported; the newest that is known is {}", format,
         kNewestFormatVersion);
  location_ = json.Required("location").text();

  const JsonTree* chosen = ChooseSnapshot(json, version);
  if (chosen != nullptr) snapshot_ = ParseSnapshot(*chosen);
  // A branch is still written to, so it has the table's columns.
  const bool travels = chosen != nullptr && (version.snapshot || version.tag || version.as_of) &&
                       !(*chosen)["schema-id"].is_null();
  ParseSchemas(json, travels ? (*chosen)["schema-id"] : json["current-schema-id"]);
  default_spec_ = IntegerOr(json["default-spec-id"], 0);
  for (const JsonTree& spec : json["partition-specs"].items())
    ParseSpec(static_cast<int32_t>(spec.Required("spec-id").integer()), spec["fields"]);
  if (specs_.empty()) ParseSpec(static_cast<int32_t>(default_spec_), json["partition-spec"]);
  history_ = ParseHistory(json["snapshots"]);
  Describe(json);
}

void TableMetadata::ParseSchemas(const JsonTree& json, const JsonTree& chosen_id) {
  std::vector<const JsonTree*> schemas;
  for (const JsonTree& schema : json["schemas"].items()) schemas.push_back(&schema);
  std::ranges::reverse(schemas);
  if (schemas.empty() || chosen_id.is_null()) {
    schemas.insert(schemas.begin(), &json.Required("schema"));
  } else {
    const auto chosen = std::ranges::find(schemas, chosen_id.integer(), [](const JsonTree* schema) {
      return IntegerOr((*schema)["schema-id"], 0);
    });
    if (chosen == schemas.end()) FailBadData("schema {} is missing", chosen_id.integer());
    std::rotate(schemas.begin(), chosen, chosen + 1);
  }
  const JsonTree& mapping_text = json["properties"]["schema.name-mapping.default"];
  const JsonTree mapping = mapping_text.is_null()
                               ? JsonTree()
                               : WithPlace([] { return "schema.name-mapping.default"; },
                                           [&] { return JsonTree::Parse(mapping_text.text()); });
  for (const JsonTree* schema : schemas) {
    Layout& layout = layouts_.emplace_back(Layout{ParseSchema(*schema)});
    ApplyNameMapping(mapping, layout.columns);
    // Names are safe without a mapping only where none can have changed.
    layout.matches_names = !mapping.is_null() || json["schemas"].items().size() == 1;
    if (layout.matches_names && mapping.is_null()) UseOwnNames(layout.columns);
  }
}

void TableMetadata::ParseSpec(int32_t id, const JsonTree& fields) {
  PartitionSpec& spec = specs_[id] = {id};
  for (const JsonTree& json : fields.items()) {
    const std::string& transform = json.Required("transform").text();
    const auto field_id = static_cast<int32_t>(
        IntegerOr(json["field-id"], kFirstPartitionFieldId + std::ssize(spec.fields)));
    PartitionField& field = spec.fields.emplace_back(
        PartitionField{json.Required("name").text(), field_id, Transform(transform)});
    const std::span<const JsonTree> sources = json["source-id"].is_null()
                                                  ? std::span(json["source-ids"].items())
                                                  : std::span(&json["source-id"], 1);
    if (sources.size() != 1) continue;
    const auto [layout, path] = FindField(static_cast<int32_t>(sources[0].integer()));
    if (layout == nullptr) continue;
    const TableField& source = layout->At(path);
    field.text = field.transform.is_identity()
                     ? source.field.name
                     : fmt::format("{}({})", transform, source.field.name);
    if (std::optional<DataType> type = field.transform.ResultType(source.field.type)) {
      field.source = &source;
      field.type = std::move(*type);
      field.is_of_column = path.size() == 1;
    }
  }
}

void TableMetadata::Describe(const JsonTree& json) {
  std::vector<std::string> partitions;
  if (const auto spec = specs_.find(default_spec_); spec != specs_.end()) {
    for (const PartitionField& field : spec->second.fields) {
      if (!field.transform.is_void()) partitions.push_back(field.text);
    }
  }
  description_ = {{"version", json["format-version"].ToJson()},
                  {"partitions", Listed(std::move(partitions))},
                  {"tags", Listed(RefNames(json, "tag"))},
                  {"branches", Listed(RefNames(json, "branch"))}};
}

std::pair<const Layout*, FieldPath> TableMetadata::FindField(int32_t id) const {
  for (const Layout& layout : layouts_) {
    if (FieldPath path = layout.PathOf(id); !path.empty()) return {&layout, std::move(path)};
  }
  return {};
}

const PartitionSpec& TableMetadata::SpecOf(std::optional<int64_t> id) const {
  const auto found = specs_.find(id.value_or(default_spec_));
  if (found == specs_.end())
    FailBadData("the table has no partition spec {}", id.value_or(default_spec_));
  return found->second;
}

Layout TableMetadata::KeysOf(std::span<const int32_t> ids) const {
  if (ids.empty()) FailBadData("an equality delete has no equality_ids");
  Layout keys{.matches_names = layout().matches_names};
  for (const int32_t id : ids) {
    const auto [layout, path] = FindField(id);
    if (layout == nullptr)
      FailBadData("an equality delete compares field {}, which no schema has", id);
    const Field& field = layout->At(path).field;
    if (const Family family = FamilyOf(field.type); IsNested(family) || family == Family::kNull)
      Fail(ErrorKind::kUnsupported, "equality deletes on '{}', which is {}, are not supported",
           field.name, field.type.ToString());
    keys.columns.push_back(Only(layout->columns[path[0]], std::span(path).subspan(1)));
  }
  return keys;
}

}  // namespace lakesift::iceberg
