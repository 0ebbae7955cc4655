#include "source/database/sqlite/types.h"

#include <algorithm>

#include "base/text.h"
#include "column/type_traits.h"

namespace lakesift::database::sqlite {
namespace {

// Its text must hold every digit, which a cast of a float need not.
void ReadThroughText(SqlColumn& column) {
  column.value = fmt::format(
      "CASE typeof({0}) WHEN 'real' THEN quote({0}) ELSE CAST({0} AS TEXT) END", column.stored);
  column.may_not_convert = true;
}

// Of "decimal(12, 2)".
std::optional<DataType> DecimalIn(std::string_view name) {
  const size_t open = name.find('(');
  if (open == std::string_view::npos) return std::nullopt;
  const size_t comma = name.find(',');
  const int64_t precision = NumberIn(Trim(name.substr(open + 1)));
  const int64_t scale =
      comma == std::string_view::npos ? 0 : NumberIn(Trim(name.substr(comma + 1)));
  if (precision < 1 || precision > 38 || scale < 0 || scale > precision) return std::nullopt;
  // SQLite does not hold values to the precision.
  return DecimalType(38, static_cast<int>(scale));
}

bool HasAnyOf(std::string_view name, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return name.find(part) != name.npos; });
}

bool HasRealAffinity(std::string_view type_name) {
  return HasAnyOf(AsciiLowered(type_name), {"real", "floa", "doub"});
}

// First SQLite's own rules of affinity, in their order; then what people mean by other names.
// Nothing for a type that says nothing.
std::optional<DataType> TypeNamed(const std::string& name) {
  if (HasAnyOf(name, {"int"})) return DataType{TypeId::kInt64};
  if (HasAnyOf(name, {"char", "clob", "text"})) return DataType{TypeId::kString};
  if (HasAnyOf(name, {"blob"})) return DataType{TypeId::kBinary};
  if (HasRealAffinity(name)) return DataType{TypeId::kFloat64};
  if (HasAnyOf(name, {"bool"})) return DataType{TypeId::kBool};
  if (HasAnyOf(name, {"datetime", "timestamp"})) {
    return DataType{.id = TypeId::kTimestamp,
                    .unit = TimeUnit::kMicro,
                    .timezone = HasAnyOf(name, {"tz", "with time zone"}) ? "UTC" : ""};
  }
  if (name == "date") return DataType{TypeId::kDate32};
  if (name == "time") return DataType{.id = TypeId::kTime64, .unit = TimeUnit::kMicro};
  if (name.starts_with("num") || name.starts_with("dec"))
    return DecimalIn(name).value_or(DataType{TypeId::kFloat64});
  return std::nullopt;
}

}  // namespace

// The tests are comparisons, which cost a fraction of typeof(). Numbers sort before text, and text
// before blobs. A plus keeps the other side from being converted.
SqlColumn ColumnOf(const std::string& name, const std::string& type_name, bool is_utf8) {
  const std::optional<DataType> type = TypeNamed(AsciiLowered(type_name));
  SqlColumn column{.field = {name, type.value_or(DataType{TypeId::kString})},
                   .type_name = type_name,
                   .stored = "t." + SqlName(name),
                   .value = {}};
  const std::string& stored = column.stored;
  std::string operand = stored + " COLLATE BINARY";
  switch (type ? type->id : TypeId::kNull) {
    case TypeId::kInt64:
      column.value = stored + " | 0";
      column.misfit = fmt::format("+{} <> {}", operand, column.value);
      break;
    case TypeId::kBool:
      column.value = stored + " | 0";
      column.misfit = fmt::format("+{0} <> 0 AND +{0} <> 1", operand);
      break;
    case TypeId::kFloat64:
      column.value = fmt::format("CAST({} AS REAL)", stored);
      column.misfit = fmt::format("+{} <> +{}", operand, column.value);
      break;
    case TypeId::kString:
      column.value = fmt::format("CAST({} AS TEXT)", stored);
      column.misfit = fmt::format("+{0} < '' OR +{0} >= x''", operand);
      column.may_not_convert = true;
      break;
    case TypeId::kBinary:
      column.value = fmt::format("CAST({} AS BLOB)", stored);
      column.misfit = fmt::format("+{} < x''", operand);
      break;
    default:
      ReadThroughText(column);
      // Times have several spellings, which do not compare as the times do.
      operand = type ? "" : column.value + " COLLATE BINARY";
  }
  column.equated = operand;
  if (is_utf8 || column.field.type.id != TypeId::kString) column.ordered = operand;
  return column;
}

std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type) {
  const Family family = FamilyOf(type);
  const TypeId own = column.field.type.id;
  const bool is_ticks = own == TypeId::kInt64 && IsTemporal(family);
  const bool is_bytes = own == TypeId::kBinary && type.id == TypeId::kFixedBinary;
  if (IsNested(family) || family == Family::kNull || is_ticks || is_bytes) return std::nullopt;
  SqlColumn other{{column.field.name, type}, column.type_name, column.stored, ""};
  ReadThroughText(other);
  if (family == Family::kBytes && type.id != TypeId::kString)
    other.value = fmt::format("CAST({} AS BLOB)", column.stored);
  return other;
}

TypeId TypeOfExample(std::string_view value) {
  return value.ends_with(" | 0")        ? TypeId::kInt64
         : value.ends_with(" AS REAL)") ? TypeId::kFloat64
         : value.ends_with(" AS BLOB)") ? TypeId::kBinary
                                        : TypeId::kString;
}

std::string_view ExampleOf(std::string_view value) {
  switch (TypeOfExample(value)) {
    case TypeId::kInt64: return "0";
    case TypeId::kFloat64: return "0.0";
    case TypeId::kBinary: return "x'00'";
    default: return "'-'";
  }
}

Select Hopeful(const Layout& layout, Select select) {
  select.values.pop_back();
  std::string misfits;
  for (const size_t flagged : std::exchange(select.flagged, {})) {
    const SqlColumn& column = layout.columns[flagged];
    const TypeId id = column.field.type.id;
    const auto value = std::ranges::find(select.values, column.value);
    const bool is_selected = value != select.values.end();
    if (is_selected) *value = column.stored;
    // The driver itself refuses all but numbers, and floats among integers.
    const bool has_only_floats = id == TypeId::kFloat64 && HasRealAffinity(column.type_name);
    if (is_selected && (id == TypeId::kInt64 || has_only_floats)) continue;
    // The overflow ends the statement. A table's column of text holds no numbers.
    misfits += fmt::format(" WHEN {} THEN abs(-9223372036854775808)",
                           id == TypeId::kString ? column.equated + " >= x''" : column.misfit);
  }
  if (!misfits.empty()) select.conditions.push_back("CASE" + misfits + " ELSE 1 END");
  return select;
}

}  // namespace lakesift::database::sqlite
