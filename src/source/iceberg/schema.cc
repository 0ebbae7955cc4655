#include "source/iceberg/schema.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/bits.h"
#include "base/fail.h"
#include "column/calendar.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "format/reader.h"

namespace lakesift::iceberg {
namespace {

std::optional<DataType> FlatType(std::string_view name) {
  constexpr std::pair<std::string_view, TypeId> kPlain[] = {
      {"unknown", TypeId::kNull}, {"boolean", TypeId::kBool},  {"int", TypeId::kInt32},
      {"long", TypeId::kInt64},   {"float", TypeId::kFloat32}, {"double", TypeId::kFloat64},
      {"date", TypeId::kDate32},  {"string", TypeId::kString}, {"binary", TypeId::kBinary}};
  for (const auto& [known, id] : kPlain) {
    if (name == known) return DataType{id};
  }
  if (name == "time") return DataType{TypeId::kTime64, TimeUnit::kMicro};
  if (name == "timestamp" || name == "timestamptz")
    return TimestampType(TimeUnit::kMicro, name == "timestamptz");
  if (name == "timestamp_ns" || name == "timestamptz_ns")
    return TimestampType(TimeUnit::kNano, name == "timestamptz_ns");
  DataType fixed{.id = TypeId::kFixedBinary, .size = name == "uuid" ? 16 : 0};
  if (constexpr std::string_view kFixed = "fixed["; name.starts_with(kFixed))
    std::from_chars(name.data() + kFixed.size(), name.data() + name.size(), fixed.size);
  return fixed.size > 0 ? fixed : ParseDecimalType(name);
}

class SchemaParser {
 public:
  std::vector<TableField> Fields(const JsonTree& type, size_t depth) {
    std::vector<TableField> fields;
    for (const JsonTree& json : type.Required("fields").items()) {
      TableField& field = fields.emplace_back(
          Parse(json.Required("id"), json.Required("type"), json["required"], depth));
      field.field.name = json.Required("name").text();
      if (field.field.type.id != TypeId::kNull) field.initial_default = json["initial-default"];
    }
    return fields;
  }

 private:
  TableField Parse(const JsonTree& id, const JsonTree& type, const JsonTree& required,
                   size_t depth) {
    if (depth > kMaxSchemaDepth)
      Fail(ErrorKind::kUnsupported, "types are nested more than {} deep", kMaxSchemaDepth);
    TableField field{.id = static_cast<int32_t>(id.count(INT32_MAX))};
    field.field.nullable = required.is_null() || !required.truth();
    if (!ids_.insert(field.id).second) FailBadData("two fields have the id {}", field.id);
    const std::string& name = type.is_text() ? type.text() : type.Required("type").text();
    const auto member = [&](const char* id_key, const char* type_key, const char* required_key) {
      return Parse(type.Required(id_key), type.Required(type_key), type[required_key], depth + 1);
    };
    if (name == "struct") {
      field.MakeStruct(Fields(type, depth + 1));
    } else if (name == "list") {
      field.MakeList(member("element-id", "element", "element-required"));
    } else if (name == "map") {
      field.MakeMap(member("key-id", "key", "key-required"),
                    member("value-id", "value", "value-required"));
    } else {
      field.MakeFlat(FlatType(name), "Iceberg", name);
      if (name == "uuid")
        field.field.metadata = {{"ARROW:extension:name", "arrow.uuid"},
                                {"ARROW:extension:metadata", ""}};
    }
    return field;
  }

  std::set<int32_t> ids_;
};

}  // namespace

std::vector<TableField> ParseSchema(const JsonTree& schema) {
  return SchemaParser().Fields(schema, 1);
}

void ApplyNameMapping(const JsonTree& mapping, std::span<TableField> fields) {
  std::map<int64_t, const JsonTree*> by_id;
  for (const JsonTree& entry : mapping.items()) {
    if (!entry["field-id"].is_null()) by_id.emplace(entry["field-id"].integer(), &entry);
  }
  for (TableField& field : fields) {
    const auto entry = by_id.find(field.id);
    if (entry == by_id.end()) continue;
    field.stored_names = TextsOf((*entry->second)["names"]);
    ApplyNameMapping((*entry->second)["fields"], field.members);
  }
}

void UseOwnNames(std::span<TableField> fields) {
  for (TableField& field : fields) {
    field.stored_names = {field.field.name};
    UseOwnNames(field.members);
  }
}

bool IsUuid(const Field& field) {
  return field.type.id == TypeId::kFixedBinary && !field.metadata.empty();
}

std::optional<Scalar> DecodeBound(std::span<const uint8_t> bytes, const DataType& type) {
  const Family family = FamilyOf(type);
  if (family == Family::kBytes) return std::string(AsText(bytes));
  if (family == Family::kBool && bytes.size() == 1) return Int256(bytes[0] != 0 ? 1 : 0);
  if (IsDecimal(type.id) && !bytes.empty()) return Int256::FromBigEndian(bytes);
  if (bytes.size() != 4 && bytes.size() != 8) return std::nullopt;
  const bool is_narrow = bytes.size() == 4;
  if (family == Family::kFloat)
    return is_narrow ? Load<float>(bytes.data()) : Load<double>(bytes.data());
  if (!IsWhole(family)) return std::nullopt;
  const Int256 number = is_narrow ? Load<int32_t>(bytes.data()) : Load<int64_t>(bytes.data());
  return is_narrow && type.id == TypeId::kTimestamp
             ? number.Times(kNanosPerDay / NanosPerTick(type))
             : number;
}

}  // namespace lakesift::iceberg
