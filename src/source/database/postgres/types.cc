#include "source/database/postgres/types.h"

#include <algorithm>

#include "column/builder.h"
#include "column/calendar.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"

namespace lakesift::database::postgres {
namespace {

// A flat type as it is sent.
struct Sent {
  std::string_view sql_type;
  Field field;
};

Field Extension(DataType type, const char* name) {
  return {.type = std::move(type),
          .metadata = {{"ARROW:extension:name", name}, {"ARROW:extension:metadata", ""}}};
}

Field Json() { return Extension({TypeId::kString}, "arrow.json"); }

DataType NumericType(int64_t typmod) {
  // A quotient below 1 has 20 places.
  if (typmod < NumericTypmod(0, 0)) return DecimalType(38, 20);
  const int64_t bits = typmod - NumericTypmod(0, 0);
  const auto precision = static_cast<int>(bits >> 16);
  const auto scale = static_cast<int>(((bits & 0x7FF) ^ 0x400) - 0x400);
  // Arrow's users want a scale from 0 to the precision.
  const int places = std::clamp(scale, 0, 76);
  return DecimalType(std::min(std::max(precision - scale, 0) + places, 76), places);
}

Sent SentFormOf(const StoredType& type) {
  const auto micros = [](TypeId id, const char* zone = "") {
    return DataType{.id = id, .unit = TimeUnit::kMicro, .timezone = zone};
  };
  const std::pair<std::string_view, DataType> own_types[] = {
      {"bool", {TypeId::kBool}},
      {"int2", {TypeId::kInt16}},
      {"int4", {TypeId::kInt32}},
      {"int8", {TypeId::kInt64}},
      {"float4", {TypeId::kFloat32}},
      {"float8", {TypeId::kFloat64}},
      {"numeric", NumericType(type.typmod)},
      {"bpchar", {TypeId::kString}},
      {"bytea", {TypeId::kBinary}},
      {"date", {TypeId::kDate32}},
      {"time", micros(TypeId::kTime64)},
      {"timestamp", micros(TypeId::kTimestamp)},
      {"timestamptz", micros(TypeId::kTimestamp, "UTC")},
      {"interval", {TypeId::kInterval}}};
  for (const auto& [name, own] : own_types) {
    if (name == type.base) return {name, {.type = own}};
  }
  if (type.base == "uuid")
    return {"uuid", Extension({.id = TypeId::kFixedBinary, .size = 16}, "arrow.uuid")};
  if (type.base == "oid") return {"int8", {.type = {TypeId::kInt64}}};
  if (type.base == "money") return {"numeric", {.type = DecimalType(24, 4)}};
  if (type.base == "json" || type.base == "jsonb") return {"text", Json()};
  return {"text", {.type = {TypeId::kString}}};
}

bool HasOddValues(const DataType& type) {
  const Family family = FamilyOf(type);
  return IsDecimal(type.id) || family == Family::kInstant || family == Family::kTime;
}

// The server scales a number in far less time than the driver prints it and we parse that. NaN is
// the greatest, and so comes as one digit too many.
void PreferUnscaled(SqlColumn& column) {
  const DataType& type = column.field.type;
  if (type.precision > 18) return;
  column.value = fmt::format("numeric_smaller({} * 1e{}, 1e18)::int8", column.value, type.scale);
  column.is_unscaled = true;
}

}  // namespace

SqlColumn ColumnOf(const std::string& name, const StoredType& type, bool is_utf8) {
  const Sent sent = SentFormOf(type);
  const TypeId id = sent.field.type.id;
  SqlColumn column{.field = sent.field,
                   .type_name = type.name,
                   .stored = "t." + SqlName(name),
                   .value = {},
                   .is_never_null = type.is_never_null};
  if (type.is_composite || type.dimensions > 1) {
    column.field = Json();
    column.value = fmt::format("to_json({})::text", column.stored);
  } else if (type.dimensions == 1) {
    column.field.name = "item";
    column.field = {.type = ListType(column.field)};
    // The driver flattens further dimensions unseen, and needs a slice's numbering from 1.
    column.value = fmt::format("({}::{}[])[:]", column.stored, sent.sql_type);
    column.misfit = fmt::format("array_ndims({}) > 1", column.stored);
    column.may_not_convert = HasOddValues(sent.field.type);
  } else {
    column.value = fmt::format("{}::{}", column.stored, sent.sql_type);
    column.may_not_convert = HasOddValues(sent.field.type);
    column.has_nan = id == TypeId::kFloat32 || id == TypeId::kFloat64;
    if (sent.sql_type == "text" && is_utf8) {
      column.ordered = column.value + " COLLATE \"C\"";
      column.equated = type.equates_bytes ? column.value : column.ordered;
    } else if (id != TypeId::kString && id != TypeId::kInterval) {
      // That leaves out char(n) too, which compares without its padding.
      column.equated = column.ordered = column.value;
    }
    if (type.base == "numeric") PreferUnscaled(column);
  }
  column.field.name = name;
  return column;
}

std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type) {
  const DataType& own = column.field.type;
  const auto is_decimal = [](const DataType& one) {
    return IsDecimal((one.id == TypeId::kList ? one.children[0].type : one).id);
  };
  SqlColumn other = column;
  other.field = {column.field.name, type};
  if (std::exchange(other.is_unscaled, false)) other.value = column.equated;
  if (type.id == TypeId::kString &&
      (HasOddValues(own) || own.id == TypeId::kList || own.id == TypeId::kInterval)) {
    other.value = own.id == TypeId::kList ? fmt::format("to_json({})::text", column.stored)
                                          : other.value + "::text";
    other.misfit.clear();
    other.may_not_convert = false;
    return other;
  }
  // Numbers come as their digits.
  const bool is_parsed = is_decimal(own) && IsNested(FamilyOf(type)) == IsList(own.id);
  return is_parsed ? std::optional(other) : std::nullopt;
}

// Casts from text of dates and times would be made anew for each row, so those go as they are.
std::optional<std::string> AddConstant(const Column& value, Select& select) {
  const DataType& type = value.type;
  if (type.id == TypeId::kString && value.BytesAt(0).find('\0') != std::string_view::npos)
    return std::nullopt;
  if (IsDecimal(type.id) || type.id == TypeId::kFixedBinary) {
    std::string text;
    IsDecimal(type.id) ? AppendText(value, 0, text) : AppendUuid(value.BytesAt(0), text);
    return select.AddParameter('$', adbc::TextParameter(text)) +
           (IsDecimal(type.id) ? "::numeric" : "::uuid");
  }
  if (FamilyOf(type) != Family::kInstant) return select.AddParameter('$', value);
  // The server refuses times before 4713 BC, and the driver overflows for very late ones.
  constexpr int64_t kMostDays = 2'400'000;
  const Int256 ticks = WholeAt(value, 0);
  const auto most = static_cast<int64_t>(kNanosPerDay / NanosPerTick(type) * kMostDays);
  if (ticks < -most || ticks > 2 * most) return std::nullopt;
  if (type.timezone.empty()) return select.AddParameter('$', value);
  // For an instant, the driver would change the session's zone.
  const Column reading = SingleValue({.id = type.id, .unit = type.unit}, ticks);
  return fmt::format("({} AT TIME ZONE 'UTC')", select.AddParameter('$', reading));
}

}  // namespace lakesift::database::postgres
