#include "table/snapshot/stored_file.h"

#include <algorithm>

#include "column/text/parse_value.h"
#include "column/text/schema_json.h"
#include "column/type_traits.h"
#include "format/reader.h"

namespace lakesift {
namespace {

using Absolute = std::function<std::string(const std::string&)>;

[[noreturn]] void FailMalformed(std::string_view what) {
  Fail(ErrorKind::kInvalidArgument, "{} is malformed", what);
}

// All but its Field, which the schema has.
JsonTree ToJson(const TableField& field) {
  return JsonTree::Object(
      {{"id", field.id},
       {"names", ArrayOf(field.stored_names)},
       {"default", field.initial_default},
       {"members",
        field.members.empty() ? JsonTree() : ArrayOf(field.members, [](const TableField& member) {
          return ToJson(member);
        })}});
}

std::vector<TableField> FieldsFromJson(const JsonTree& json, std::span<const Field> fields) {
  if (json.items().size() != fields.size()) FailMalformed("the layout");
  std::vector<TableField> all;
  for (const JsonTree& item : json.items()) {
    const Field& field = fields[all.size()];
    const DataType& type = field.type;
    if (type != PlainType(type) || type.id == TypeId::kSparseUnion) FailMalformed("the layout");
    all.push_back(
        {field, static_cast<int32_t>(item["id"].integer()), TextsOf(item["names"]), item["default"],
         FieldsFromJson(item["members"],
                        type.id == TypeId::kMap ? type.children[0].type.children : type.children)});
  }
  return all;
}

JsonTree ToJson(const FilePartition::Constant& constant) {
  JsonTree::Members members = {{"field", constant.field}};
  if (constant.value) {
    if (const auto* whole = std::get_if<Int256>(&*constant.value))
      members.emplace_back("whole", whole->ToString());
    if (const auto* real = std::get_if<double>(&*constant.value))
      members.emplace_back("float", fmt::format("{}", *real));
    if (const auto* bytes = std::get_if<std::string>(&*constant.value))
      members.emplace_back("bytes", *bytes);
  }
  return JsonTree::Object(std::move(members));
}

FilePartition::Constant ConstantFromJson(const JsonTree& json) {
  FilePartition::Constant constant{static_cast<int32_t>(json["field"].integer())};
  if (!json["whole"].is_null()) {
    if (const auto whole = ParseScaled(json["whole"].text(), 0)) constant.value = whole->floor;
  }
  if (!json["float"].is_null()) constant.value = ParseFloat(json["float"].text(), TypeId::kFloat64);
  if (!json["bytes"].is_null()) constant.value = json["bytes"].text();
  if (!constant.value && json.members().size() > 1) FailMalformed("a partition value");
  return constant;
}

void CheckConstants(const FilePartition& partition, const Layout& layout) {
  for (const TableField& column : layout.columns) {
    const FilePartition::Constant* constant = partition.ConstantOf(column.id);
    if (constant != nullptr && (!column.members.empty() ||
                                (constant->value && !Fits(*constant->value, column.field.type))))
      FailMalformed("a partition value");
  }
}

JsonTree ToJson(const ContentFile& file, const Absolute& absolute) {
  return JsonTree::Object({{"path", absolute(file.path)},
                           {"format", kFileFormatNames[static_cast<size_t>(file.format)]},
                           {"size", file.size},
                           {"rows", OrNull(file.rows)}});
}

ContentFile ContentFileFromJson(const JsonTree& json) {
  const auto* format = std::ranges::find(kFileFormatNames, json["format"].text());
  if (format == std::end(kFileFormatNames)) FailMalformed("a file's format");
  return {json["path"].text(), static_cast<FileFormat>(format - std::begin(kFileFormatNames)),
          json["size"].count(),
          json["rows"].is_null() ? std::nullopt : std::optional(json["rows"].count(kMaxFileRows))};
}

JsonTree ToJson(const DeletionVector& vector, const Absolute& absolute) {
  if (vector.path.empty())
    return JsonTree::Object({{"payload", vector.payload}, {"count", vector.count}});
  return JsonTree::Object({{"path", absolute(vector.path)},
                           {"offset", vector.bytes.offset},
                           {"length", vector.bytes.length},
                           {"count", vector.count}});
}

DeletionVector VectorFromJson(const JsonTree& json) {
  if (json["path"].is_null())
    return {.payload = json["payload"].text(), .count = json["count"].count()};
  return {json["path"].text(),
          {json["offset"].count(INT64_MAX), json["length"].count(INT64_MAX)},
          {},
          json["count"].count()};
}

// Only the files that apply to data of that `sequence` number.
JsonTree ToJson(const EqualityDeletes& deletes, int64_t sequence, const Absolute& absolute) {
  JsonTree::Items files;
  for (const DeleteFile& file : deletes.files) {
    if (file.sequence > sequence)
      files.push_back(
          JsonTree::Object({{"file", ToJson(file.file, absolute)}, {"sequence", file.sequence}}));
  }
  return JsonTree::Object(
      {{"keys", ToJson(deletes.keys)}, {"files", JsonTree::Array(std::move(files))}});
}

EqualityDeletes EqualityDeletesFromJson(const JsonTree& json) {
  EqualityDeletes deletes{LayoutFromJson(json["keys"])};
  const Layout& keys = deletes.keys;
  if (keys.columns.empty()) FailMalformed("a key");
  for (size_t key = 0; key < keys.columns.size(); ++key) {
    if (IsNested(FamilyOf(keys.At(keys.FirstLeafOf(key)).field.type))) FailMalformed("a key");
  }
  for (const JsonTree& file : json["files"].items())
    deletes.files.push_back({ContentFileFromJson(file["file"]), file["sequence"].integer()});
  return deletes;
}

JsonTree ToJson(const FileDeletes& deletes, int64_t sequence, const Absolute& absolute) {
  JsonTree::Items by_position;
  for (const std::shared_ptr<const PositionDeletes>& group : deletes.by_position) {
    for (const DeleteFile& file : group->files) {
      if (file.MayApplyTo(deletes.recorded_path, sequence))
        by_position.push_back(ToJson(file.file, absolute));
    }
  }
  return JsonTree::Object(
      {{"vector", deletes.vector ? ToJson(*deletes.vector, absolute) : JsonTree()},
       {"by_position", JsonTree::Array(std::move(by_position))},
       {"by_equality", ArrayOf(deletes.by_equality,
                               [&](const auto& one) { return ToJson(*one, sequence, absolute); })},
       {"recorded_path", deletes.recorded_path}});
}

FileDeletes DeletesFromJson(const JsonTree& json) {
  FileDeletes deletes{.recorded_path = json["recorded_path"].text()};
  if (!json["vector"].is_null()) deletes.vector = VectorFromJson(json["vector"]);
  const auto by_position = std::make_shared<PositionDeletes>();
  for (const JsonTree& file : json["by_position"].items())
    by_position->files.push_back({ContentFileFromJson(file), INT64_MAX});
  if (!by_position->files.empty()) deletes.by_position = {by_position};
  for (const JsonTree& group : json["by_equality"].items())
    deletes.by_equality.push_back(
        std::make_shared<const EqualityDeletes>(EqualityDeletesFromJson(group)));
  return deletes;
}

}  // namespace

JsonTree ToJson(const Layout& layout) {
  return JsonTree::Object(
      {{"schema", ToJson(layout.ToSchema())},
       {"columns",
        ArrayOf(layout.columns, [](const TableField& column) { return ToJson(column); })},
       {"matches_ids", layout.matches_ids},
       {"matches_names", layout.matches_names},
       {"ignores_case", layout.ignores_case},
       {"julian_dates", layout.julian_dates}});
}

Layout LayoutFromJson(const JsonTree& json) {
  return {FieldsFromJson(json["columns"], SchemaFromJson(json["schema"]).fields),
          json["matches_ids"].truth(), json["matches_names"].truth(), json["ignores_case"].truth(),
          json["julian_dates"].truth()};
}

JsonTree ToJson(const DataFile& file, const Absolute& absolute) {
  return JsonTree::Object(
      {{"file", ToJson(file.file, absolute)},
       {"constants",
        ArrayOf(file.partition->constants, [](const auto& one) { return ToJson(one); })},
       {"sequence", file.sequence},
       {"deletes", file.deletes ? ToJson(*file.deletes, file.sequence, absolute) : JsonTree()}});
}

DataFile DataFileFromJson(const JsonTree& json, const Layout& layout) {
  const auto partition = std::make_shared<FilePartition>();
  for (const JsonTree& constant : json["constants"].items())
    partition->constants.push_back(ConstantFromJson(constant));
  CheckConstants(*partition, layout);
  DataFile file{ContentFileFromJson(json["file"]), partition, json["sequence"].integer()};
  if (json["deletes"].is_null()) return file;
  file.deletes = std::make_shared<const FileDeletes>(DeletesFromJson(json["deletes"]));
  for (const auto& deletes : file.deletes->by_equality) CheckConstants(*partition, deletes->keys);
  return file;
}

}  // namespace lakesift
