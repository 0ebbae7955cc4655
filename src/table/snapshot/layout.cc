#include "table/snapshot/layout.h"
#include "column/annotations.h"

#include <charconv>

#include "base/text.h"
#include "column/builder.h"
#include "column/gather.h"
#include "column/text/parse_value.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "expr/functions/cast.h"

namespace lakesift {
namespace {

DataType StructOf(std::span<const TableField> members) {
  DataType type{TypeId::kStruct};
  for (const TableField& member : members) type.children.push_back(member.field);
  return type;
}

Column ValueOf(const TableField& field, const JsonTree& json);

Column ValuesOf(const TableField& field, const JsonTree& array) {
  std::vector<Column> values;
  for (const JsonTree& item : array.items()) values.push_back(ValueOf(field, item));
  return values.empty() ? NullColumn(field.field.type, 0) : Concatenated(values);
}

Column OneList(const DataType& type, Column items) {
  Buffer offsets(2 * sizeof(int32_t));
  offsets.as<int32_t>()[0] = 0;
  offsets.as<int32_t>()[1] = CheckedOffset(items.length);
  return {.type = type, .length = 1, .values = std::move(offsets), .children = {std::move(items)}};
}

Column FlatValueOf(const DataType& type, const JsonTree& json) {
  const std::string text = json.is_text() ? json.text() : json.ToJson();
  std::optional<Scalar> value;
  if (type.id == TypeId::kBinary || type.id == TypeId::kFixedBinary) {
    value = text.find('-') == std::string::npos ? ParseHex(text) : ParseUuid(text);
  } else if (CanCast({TypeId::kString}, type)) {
    value = CastScalar(text, {TypeId::kString}, type, CastMode::kExact);
  }
  if (!value || !Fits(*value, type)) FailBadData("the default {} is no {}", text, type.ToString());
  return SingleValue(type, *value);
}

Column ValueOf(const TableField& field, const JsonTree& json) {
  const DataType& type = field.field.type;
  if (json.is_null()) return NullColumn(type, 1);
  if (type.id == TypeId::kList) return OneList(type, ValuesOf(field.members[0], json));
  if (type.id == TypeId::kMap) {
    const Column keys = ValuesOf(field.members[0], json["keys"]);
    const Column values = ValuesOf(field.members[1], json["values"]);
    if (keys.length != values.length) FailBadData("a default has not one value for each key");
    return OneList(
        type, {.type = type.children[0].type, .length = keys.length, .children = {keys, values}});
  }
  if (type.id != TypeId::kStruct) return FlatValueOf(type, json);
  Column row{type, 1};
  for (const TableField& member : field.members) {
    const JsonTree& own = json[std::to_string(member.id)];
    row.children.push_back(ValueOf(member, own.is_null() ? member.initial_default : own));
  }
  return row;
}

bool FindPath(std::span<const TableField> fields, int32_t id, FieldPath& path) {
  for (size_t i = 0; i < fields.size(); ++i) {
    path.push_back(i);
    if (fields[i].id == id ||
        (fields[i].field.type.id == TypeId::kStruct && FindPath(fields[i].members, id, path)))
      return true;
    path.pop_back();
  }
  return false;
}

// Such as "geometry", "geometry(srid:3857)" or "geography(OGC:CRS84, vincenty)".
std::optional<Metadata> ParseGeometryType(std::string_view name) {
  const size_t open = std::min(name.find('('), name.size());
  const bool is_geography = name.substr(0, open) == "geography";
  if (!is_geography && name.substr(0, open) != "geometry") return std::nullopt;
  std::string_view crs = name.ends_with(')') ? name.substr(open + 1, name.size() - open - 2) : "";
  std::string edges = is_geography ? "spherical" : "";
  if (const size_t comma = crs.rfind(','); is_geography && comma != std::string_view::npos) {
    edges = AsciiLowered(Trim(crs.substr(comma + 1)));
    crs = crs.substr(0, comma);
  }
  return GeometryMetadata(Trim(crs), edges);
}

std::optional<int> SmallNumber(std::string_view text) {
  text = Trim(text);
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

}  // namespace

void TableField::MakeFlat(std::optional<DataType> type, std::string_view format,
                          std::string_view name) {
  if (name == "variant") return MakeVariant(field);
  if (std::optional<Metadata> geometry = ParseGeometryType(name)) {
    field.type = {TypeId::kBinary};
    field.metadata = std::move(*geometry);
    return;
  }
  if (!type)
    MarkUnreadable(field, Error(ErrorKind::kUnsupported,
                                fmt::format("the {} type {} is not supported", format, name)));
  field.type = std::move(type).value_or(DataType());
  field.nullable |= field.type.id == TypeId::kNull;
}

void TableField::MakeStruct(std::vector<TableField> fields) {
  members = std::move(fields);
  field.type = StructOf(members);
}

void TableField::MakeList(TableField item) {
  item.field.name = "element";
  field.type = ListType(item.field);
  members = {std::move(item)};
}

void TableField::MakeMap(TableField key, TableField value) {
  key.field.name = "key";
  key.field.nullable = false;
  value.field.name = "value";
  members = {std::move(key), std::move(value)};
  field.type = {.id = TypeId::kMap, .children = {{"entries", StructOf(members), false}}};
}

Column TableField::Default() const { return ValueOf(*this, initial_default); }

Schema Layout::ToSchema() const { return {StructOf(columns).children}; }

const TableField& Layout::At(const FieldPath& path) const {
  const TableField* field = &columns[path[0]];
  for (size_t i = 1; i < path.size(); ++i) field = &field->members[path[i]];
  return *field;
}

FieldPath Layout::PathOf(int32_t id) const {
  FieldPath path;
  FindPath(columns, id, path);
  return path;
}

FieldPath Layout::FirstLeafOf(size_t column) const {
  FieldPath path = {column};
  while (At(path).field.type.id == TypeId::kStruct && !At(path).members.empty()) path.push_back(0);
  return path;
}

std::optional<DataType> ParseDecimalType(std::string_view name) {
  constexpr std::string_view kStart = "decimal(";
  const size_t comma = name.find(',');
  if (!name.starts_with(kStart) || !name.ends_with(')') || comma == std::string_view::npos)
    return std::nullopt;
  const auto precision = SmallNumber(name.substr(kStart.size(), comma - kStart.size()));
  const auto scale = SmallNumber(name.substr(comma + 1, name.size() - comma - 2));
  if (!precision || !scale || *precision < 1 || *precision > 38 || *scale < 0 ||
      *scale > *precision)
    return std::nullopt;
  return DecimalType(*precision, *scale);
}

DataType TimestampType(TimeUnit unit, bool is_instant) {
  return {.id = TypeId::kTimestamp, .unit = unit, .timezone = is_instant ? "UTC" : ""};
}

bool Fits(const Scalar& value, const DataType& type) {
  const Family family = FamilyOf(type);
  if (const auto* bytes = std::get_if<std::string>(&value))
    return family == Family::kBytes &&
           (type.id != TypeId::kFixedBinary || bytes->size() == WidthOf(type));
  if (std::holds_alternative<double>(value)) return family == Family::kFloat;
  if (!IsWhole(family)) return false;
  const WholeRange range = RangeOf(type);
  return std::get<Int256>(value) >= range.least && std::get<Int256>(value) <= range.most;
}

Column SingleOrNull(const DataType& type, const std::optional<Scalar>& value) {
  return value ? SingleValue(type, *value) : NullColumn(type, 1);
}

}  // namespace lakesift
