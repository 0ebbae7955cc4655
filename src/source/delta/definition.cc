#include "source/delta/definition.h"

#include <algorithm>

#include "base/terminal_text.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "format/reader.h"
#include "table/widening.h"

namespace lakesift::delta {
namespace {

constexpr int64_t kNewestReaderVersion = 3;

constexpr std::string_view kReaderFeatures[] = {
    "columnMapping",       "deletionVectors",      "timestampNtz",
    "typeWidening",        "typeWidening-preview", "v2Checkpoint",
    "vacuumProtocolCheck", "variantShredding",     "variantShredding-preview",
    "variantType",         "variantType-preview"};

std::optional<DataType> FlatType(std::string_view name) {
  constexpr std::pair<std::string_view, TypeId> kPlain[] = {
      {"void", TypeId::kNull},     {"boolean", TypeId::kBool},   {"byte", TypeId::kInt8},
      {"short", TypeId::kInt16},   {"integer", TypeId::kInt32},  {"long", TypeId::kInt64},
      {"float", TypeId::kFloat32}, {"double", TypeId::kFloat64}, {"date", TypeId::kDate32},
      {"string", TypeId::kString}, {"binary", TypeId::kBinary}};
  for (const auto& [known, id] : kPlain) {
    if (name == known) return DataType{id};
  }
  if (name == "timestamp" || name == "timestamp_ntz")
    return TimestampType(TimeUnit::kMicro, name == "timestamp");
  if (name.starts_with("char(") || name.starts_with("varchar(")) return DataType{TypeId::kString};
  return name == "decimal" ? DecimalType(10, 0) : ParseDecimalType(name);
}

void CheckTypeChange(const JsonTree& change, const std::string& column) {
  const std::string& from = change.Required("fromType").text();
  const std::string& to = change.Required("toType").text();
  const std::optional<DataType> narrow = FlatType(from);
  const std::optional<DataType> wide = FlatType(to);
  if (!narrow || !wide || !Widens(*narrow, *wide))
    Fail(ErrorKind::kUnsupported,
         "the type of '{}' was changed from {} to {}, which is not supported", column, from, to);
}

class SchemaParser {
 public:
  SchemaParser(std::string_view mapping_mode, std::set<int32_t>& widened)
      : mode_(mapping_mode), widened_(widened) {}

  std::vector<TableField> Fields(const JsonTree& type, size_t depth) {
    std::vector<TableField> fields;
    for (const JsonTree& json : type.Required("fields").items()) {
      TableField& field =
          fields.emplace_back(Parse(json.Required("type"), json["nullable"], depth));
      const JsonTree& notes = json["metadata"];
      field.field.name = json.Required("name").text();
      field.stored_names = {mode_ == "none"
                                ? field.field.name
                                : notes.Required("delta.columnMapping.physicalName").text()};
      if (mode_ == "id")
        field.id = static_cast<int32_t>(notes.Required("delta.columnMapping.id").count(INT32_MAX));
      if (!ids_.insert(field.id).second) FailBadData("two fields have the id {}", field.id);
      for (const JsonTree& change : notes["delta.typeChanges"].items()) {
        CheckTypeChange(change, field.field.name);
        widened_.insert(field.id);
      }
    }
    return fields;
  }

 private:
  TableField Parse(const JsonTree& type, const JsonTree& nullable, size_t depth) {
    if (depth > kMaxSchemaDepth)
      Fail(ErrorKind::kUnsupported, "types are nested more than {} deep", kMaxSchemaDepth);
    TableField field{.field = {.nullable = nullable.is_null() || nullable.truth()},
                     .id = --last_made_id_};
    const std::string& name = type.is_text() ? type.text() : type.Required("type").text();
    if (name == "struct") {
      field.MakeStruct(Fields(type, depth + 1));
    } else if (name == "array") {
      field.MakeList(Parse(type.Required("elementType"), type["containsNull"], depth + 1));
    } else if (name == "map") {
      field.MakeMap(Parse(type.Required("keyType"), {}, depth + 1),
                    Parse(type.Required("valueType"), type["valueContainsNull"], depth + 1));
    } else if (name == "udt") {
      return Parse(type.Required("sqlType"), nullable, depth + 1);
    } else {
      field.MakeFlat(FlatType(name), "Delta", name);
    }
    return field;
  }

  std::string_view mode_;
  std::set<int32_t>& widened_;
  std::set<int32_t> ids_;
  int32_t last_made_id_ = 0;  // These are negative, so that no file has them.
};

// Returns whether the protocol allows column mapping.
bool CheckProtocol(const JsonTree& protocol) {
  const int64_t version = protocol.Required("minReaderVersion").integer();
  if (version > kNewestReaderVersion)
    Fail(ErrorKind::kUnsupported,
         "Delta's reader version {} is not supported; the newest that is known is {}", version,
         kNewestReaderVersion);
  const std::vector<std::string> features = TextsOf(protocol["readerFeatures"]);
  std::vector<std::string> unknown;
  std::ranges::copy_if(features, std::back_inserter(unknown), [](const std::string& feature) {
    return std::ranges::count(kReaderFeatures, feature) == 0;
  });
  if (!unknown.empty())
    Fail(ErrorKind::kUnsupported, "the table needs a reader feature that is not supported: {}",
         Listed(std::move(unknown)));
  return version >= 2;
}

}  // namespace

Definition Definition::Of(const JsonTree& protocol, const JsonTree& metadata) {
  const bool may_map = CheckProtocol(protocol);
  if (const JsonTree& provider = metadata["format"]["provider"];
      !provider.is_null() && !EqualsIgnoringCase(provider.text(), "parquet"))
    Fail(ErrorKind::kUnsupported, "data files in the format {} are not supported", provider.text());
  const JsonTree& stored_mode = metadata["configuration"]["delta.columnMapping.mode"];
  const std::string mode =
      may_map && !stored_mode.is_null() ? AsciiLowered(stored_mode.text()) : "none";
  if (mode != "none" && mode != "name" && mode != "id")
    Fail(ErrorKind::kUnsupported, "the column mapping mode {} is not supported", mode);

  Definition definition;
  definition.layout = {.columns = ReadDocument(
                           "schemaString", metadata.Required("schemaString").text(),
                           [&](const JsonTree& schema) {
                             return SchemaParser(mode, definition.widened_fields).Fields(schema, 1);
                           }),
                       .matches_ids = mode == "id",
                       .matches_names = mode != "id",
                       .ignores_case = true};
  const std::vector<TableField>& columns = definition.layout.columns;
  const std::vector<std::string> partitions = TextsOf(metadata["partitionColumns"]);
  for (const std::string& name : partitions) {
    const auto column = std::ranges::find_if(
        columns, [&](const TableField& one) { return EqualsIgnoringCase(one.field.name, name); });
    if (column == columns.end() || IsNested(FamilyOf(column->field.type)))
      FailBadData("the partition column '{}' is no flat column of the schema", name);
    definition.partition_columns.push_back(column - columns.begin());
  }
  definition.description = {{"reader version", protocol["minReaderVersion"].ToJson()},
                            {"features", Listed(TextsOf(protocol["readerFeatures"]))},
                            {"column mapping", mode == "none" ? "" : mode},
                            {"partitions", Listed(partitions)}};
  return definition;
}

}  // namespace lakesift::delta
