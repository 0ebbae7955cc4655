#include "column/type_traits.h"
#include "column/annotations.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lakesift {
namespace {

constexpr TypeTraits kTraits[] = {
    {"null", "n", Family::kNull, 0},
    {"bool", "b", Family::kBool, 0},
    {"int8", "c", Family::kExact, 1},
    {"int16", "s", Family::kExact, 2},
    {"int32", "i", Family::kExact, 4},
    {"int64", "l", Family::kExact, 8},
    {"uint8", "C", Family::kExact, 1},
    {"uint16", "S", Family::kExact, 2},
    {"uint32", "I", Family::kExact, 4},
    {"uint64", "L", Family::kExact, 8},
    {"halffloat", "e", Family::kFloat, 2},
    {"float", "f", Family::kFloat, 4},
    {"double", "g", Family::kFloat, 8},
    {"decimal32", "d:", Family::kExact, 4},
    {"decimal64", "d:", Family::kExact, 8},
    {"decimal128", "d:", Family::kExact, 16},
    {"decimal256", "d:", Family::kExact, 32},
    {"date32[day]", "tdD", Family::kInstant, 4},
    {"date64[ms]", "tdm", Family::kInstant, 8},
    {"time32", "tt", Family::kTime, 4},
    {"time64", "tt", Family::kTime, 8},
    {"timestamp", "ts", Family::kInstant, 8},
    {"duration", "tD", Family::kDuration, 8},
    {"string", "u", Family::kBytes, 0},
    {"large_string", "U", Family::kBytes, 0},
    {"string_view", "vu", Family::kBytes, 0},
    {"binary", "z", Family::kBytes, 0},
    {"large_binary", "Z", Family::kBytes, 0},
    {"binary_view", "vz", Family::kBytes, 0},
    {"fixed_size_binary", "w:", Family::kBytes, 0},
    {"list", "+l", Family::kList, 0},
    {"large_list", "+L", Family::kList, 0},
    {"list_view", "+vl", Family::kList, 0},
    {"large_list_view", "+vL", Family::kList, 0},
    {"fixed_size_list", "+w:", Family::kList, 0},
    {"map", "+m", Family::kList, 0},
    {"struct", "+s", Family::kStruct, 0},
    {"dictionary", "", Family::kNull, 0},
    {"sparse_union", "+us:", Family::kUnion, 0},
    {"month_day_nano_interval", "tin", Family::kStruct, 16},
};
static_assert(std::size(kTraits) == static_cast<size_t>(TypeId::kInterval) + 1);

std::string FieldToString(const Field& field) {
  return fmt::format("{}: {}{}", field.name, field.type.ToString(),
                     field.nullable ? "" : " not null");
}

std::string FieldsToString(const std::vector<Field>& fields, std::string_view separator) {
  std::vector<std::string> parts;
  parts.reserve(fields.size());
  for (const Field& field : fields) parts.push_back(FieldToString(field));
  return Join(parts, separator);
}

std::string MembersToString(const std::vector<Field>& members) {
  std::vector<std::string> parts;
  for (const Field& member : members)
    parts.push_back(fmt::format("{}={}", FieldToString(member), parts.size()));
  return Join(parts, ", ");
}

}  // namespace

const TypeTraits& TraitsOf(TypeId id) { return kTraits[static_cast<size_t>(id)]; }

Family FamilyOf(const DataType& type) {
  return type.id == TypeId::kDictionary ? FamilyOf(type.children[0].type)
                                        : TraitsOf(type.id).family;
}

size_t WidthOf(const DataType& type) {
  return type.id == TypeId::kFixedBinary ? type.size : TraitsOf(type.id).width;
}

uint64_t NanosPerTick(const DataType& type) {
  if (type.id == TypeId::kDate32) return 86'400 * PowerOfTen(9);
  if (type.id == TypeId::kDate64) return PowerOfTen(6);
  return PowerOfTen(9 - 3 * static_cast<int>(type.unit));
}

WholeRange RangeOf(const DataType& type) {
  if (type.id == TypeId::kBool) return {0, 1};
  if (IsDecimal(type.id)) {
    const Int256 most = Int256(1).TimesPowerOfTen(type.precision) - 1;
    return {-most, most};
  }
  const Int128 values = Int128{1} << (8 * WidthOf(type));
  return IsUnsigned(type.id) ? WholeRange{0, values - 1} : WholeRange{-values / 2, values / 2 - 1};
}

DataType PlainType(const DataType& type) {
  if (type.id == TypeId::kDictionary) return PlainType(type.children[0].type);
  if (IsString(type.id)) return {TypeId::kString};
  if (IsBinary(type.id)) return {TypeId::kBinary};
  if (type.id == TypeId::kInterval) return PlainInterval();
  DataType plain = IsList(type.id) ? ListType(type.children[0]) : type;
  for (Field& child : plain.children) child.type = PlainType(child.type);
  return plain;
}

DataType DecimalType(int precision, int scale) {
  return {.id = precision <= 38 ? TypeId::kDecimal128 : TypeId::kDecimal256,
          .precision = precision,
          .scale = scale};
}

DataType ListType(Field item) {
  DataType list{TypeId::kList};
  list.children.push_back(std::move(item));
  return list;
}

DataType DictionaryType(DataType values, TypeId index) {
  DataType dictionary{.id = TypeId::kDictionary, .index = index};
  dictionary.children.push_back({"", std::move(values)});
  return dictionary;
}

std::string DataType::ToString() const {
  static constexpr const char* kUnits[] = {"s", "ms", "us", "ns"};
  const std::string_view name = TraitsOf(id).name;
  if (IsDecimal(id)) return fmt::format("{}({}, {})", name, precision, scale);
  if (id == TypeId::kInterval || IsPlainInterval(*this))
    return std::string(TraitsOf(TypeId::kInterval).name);
  switch (id) {
    case TypeId::kTime32:
    case TypeId::kTime64:
    case TypeId::kTimestamp:
    case TypeId::kDuration:
      return fmt::format("{}[{}{}{}]", name, kUnits[static_cast<int>(unit)],
                         timezone.empty() ? "" : ", tz=", timezone);
    case TypeId::kFixedBinary: return fmt::format("{}[{}]", name, size);
    case TypeId::kFixedList:
      return fmt::format("{}<{}>[{}]", name, FieldToString(children[0]), size);
    case TypeId::kMap:
      return fmt::format("map<{}, {}>", children[0].type.children[0].type.ToString(),
                         children[0].type.children[1].type.ToString());
    case TypeId::kDictionary:
      return fmt::format("dictionary<values={}, indices={}, ordered={:d}>",
                         children[0].type.ToString(), TraitsOf(index).name, ordered);
    case TypeId::kSparseUnion: return fmt::format("{}<{}>", name, MembersToString(children));
    default:
      if (!IsNested(TraitsOf(id).family)) return std::string(name);
      return fmt::format("{}<{}>", name, FieldsToString(children, ", "));
  }
}

bool DataType::operator==(const DataType& other) const = default;

bool Field::operator==(const Field& other) const {
  return name == other.name && nullable == other.nullable && type == other.type;
}

std::string Schema::ToString() const { return FieldsToString(fields, "\n"); }

}  // namespace lakesift
