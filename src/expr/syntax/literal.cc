#include "expr/syntax/literal.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "column/builder.h"
#include "column/text/parse_value.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

template <typename T>
const T* As(const Value& value) {
  return std::get_if<T>(&value.data);
}

template <typename T>
Int128 ToNanos(const T& split) {
  return Int128{split.seconds} * kNanosPerSecond + split.nanos;
}

// The digits of a finite number. A fractional double stands for the shortest decimal that reads
// back as it, so that 0.05 from a program equals the decimal 0.05.
std::optional<std::string> NumberText(const Value& value) {
  if (const auto* integer = As<int64_t>(value)) return std::to_string(*integer);
  if (const auto* decimal = As<Decimal>(value)) {
    if (!ParseScaled(decimal->text, 0))
      Fail(ErrorKind::kInvalidArgument, "'{}' is not a decimal number", decimal->text);
    return decimal->text;
  }
  const auto* real = As<double>(value);
  if (real == nullptr) return std::nullopt;
  return *real == std::floor(*real) ? fmt::format("{:.0f}", *real) : fmt::format("{}", *real);
}

std::optional<Int128> NanosOf(const Value& value, Family family) {
  const auto* text = As<std::string>(value);
  if (family == Family::kInstant) {
    if (const auto* date = As<Date>(value)) return Int128{date->days} * kNanosPerDay;
    if (const auto* timestamp = As<Timestamp>(value)) return ToNanos(*timestamp);
    if (text != nullptr) return ParseInstant(Trim(*text));
  } else if (family == Family::kTime) {
    if (const auto* time = As<Time>(value)) return time->nanos;
    if (text != nullptr) return ParseTimeOfDay(Trim(*text));
  } else {
    if (const auto* duration = As<Duration>(value)) return ToNanos(*duration);
    if (text != nullptr) return ParseDuration(Trim(*text));
  }
  return std::nullopt;
}

std::optional<Placement> PlaceExact(const Value& value, int scale) {
  if (const auto* integer = As<int64_t>(value); integer != nullptr && scale == 0)
    return Placement{Int256(*integer)};
  if (const auto* real = As<double>(value); real != nullptr && !std::isfinite(*real)) {
    return Placement{*real < 0 ? -Int256::Huge() : Int256::Huge(), false, std::isnan(*real)};
  }
  if (const std::optional<Value> number = QuotedNumber(value)) return PlaceExact(*number, scale);
  const auto text = NumberText(value);
  if (!text) return std::nullopt;
  const Floored number = ParseScaled(*text, scale).value();
  return Placement{number.floor, number.exact};
}

std::optional<Placement> PlaceFloat(const Value& value, TypeId id) {
  std::optional<double> rounded;
  if (const auto* real = As<double>(value)) {
    rounded = RoundToWidth(*real, id);
  } else if (const auto digits = NumberText(value)) {
    rounded = ParseFloat(*digits, id);
  } else if (const auto* text = As<std::string>(value)) {
    rounded = ParseFloat(Trim(*text), id);
  }
  if (!rounded) return std::nullopt;
  return Placement{*rounded, true, std::isnan(*rounded)};
}

std::optional<Placement> PlaceBytes(const Value& value, const DataType& type) {
  if (const auto* binary = As<Binary>(value)) return Placement{binary->bytes};
  const auto* text = As<std::string>(value);
  if (text == nullptr) return std::nullopt;
  const bool may_be_uuid = type.id == TypeId::kFixedBinary && type.size == 16;
  return Placement{may_be_uuid ? ParseUuid(*text).value_or(*text) : *text};
}

// In the finest unit that 64 bits can hold.
Column TemporalColumn(TypeId id, Int128 ticks) {
  auto unit = static_cast<int>(TimeUnit::kNano);
  for (; unit > 0 && ticks != static_cast<int64_t>(ticks); --unit) ticks /= 1000;
  return SingleValue({id, static_cast<TimeUnit>(unit)}, Int256(ticks));
}

Column DecimalColumn(const std::string& text) {
  const int scale = ScaleOf(text);
  const DataType type = DecimalType(76, scale);
  const Int256 unscaled = ParseScaled(text, scale).value().floor;
  const WholeRange range = RangeOf(type);
  if (scale <= 76 && unscaled >= range.least && unscaled <= range.most)
    return SingleValue(type, unscaled);
  return SingleValue({TypeId::kFloat64}, ParseFloat(text, TypeId::kFloat64).value());
}

Column TypedNumberColumn(const std::string& text) {
  constexpr int kMostDigits = 38;
  const size_t point = text.find('.');
  const auto digits = static_cast<int>(std::ranges::count_if(text, IsDigit));
  if (text.find_first_of("eE") != std::string::npos || digits > kMostDigits)
    return SingleValue({TypeId::kFloat64}, ParseFloat(text, TypeId::kFloat64).value());
  const int scale = point == std::string::npos ? 0 : static_cast<int>(text.size() - point - 1);
  const Int256 unscaled = ParseScaled(text, scale).value().floor;
  if (point != std::string::npos) return SingleValue(DecimalType(digits, scale), unscaled);
  const TypeId id =
      unscaled == static_cast<int32_t>(unscaled.ToInt64()) ? TypeId::kInt32 : TypeId::kInt64;
  return SingleValue(unscaled == unscaled.ToInt64() ? DataType{id} : DecimalType(kMostDigits, 0),
                     unscaled);
}

}  // namespace

std::optional<Value> QuotedNumber(const Value& value) {
  const auto* text = As<std::string>(value);
  if (text == nullptr || !ParseScaled(Trim(*text), 0)) return std::nullopt;
  return Decimal{std::string(Trim(*text))};
}

Column TypedLiteralColumn(const Value& value) {
  if (const auto digits = As<double>(value) == nullptr ? NumberText(value) : std::nullopt)
    return TypedNumberColumn(*digits);
  if (const auto* date = As<Date>(value);
      date != nullptr && date->days == static_cast<int32_t>(date->days))
    return SingleValue({TypeId::kDate32}, Int256(date->days));
  Column exact = LiteralColumn(value);
  if (!IsTemporal(FamilyOf(exact.type)) || exact.type.unit != TimeUnit::kNano) return exact;
  Int256 micros = WholeAt(exact, 0);
  return micros.FloorDivide(1000) == 0 ? SingleValue({exact.type.id, TimeUnit::kMicro}, micros)
                                       : exact;
}

std::optional<Placement> Place(const Value& value, const DataType& type) {
  const Family family = FamilyOf(type);
  if (family == Family::kExact) return PlaceExact(value, type.scale);
  if (family == Family::kFloat) return PlaceFloat(value, type.id);
  if (family == Family::kBytes) return PlaceBytes(value, type);
  if (const auto* truth = As<bool>(value); truth != nullptr && family == Family::kBool)
    return Placement{Int256(*truth ? 1 : 0)};
  if (const auto* text = As<std::string>(value); text != nullptr && family == Family::kBool) {
    if (const std::optional<bool> truth = ParseBool(Trim(*text))) return Place(*truth, type);
  }
  const auto nanos = IsTemporal(family) ? NanosOf(value, family) : std::nullopt;
  if (!nanos) return std::nullopt;
  Int256 ticks = *nanos;
  const bool exact = ticks.FloorDivide(NanosPerTick(type)) == 0;
  return Placement{ticks, exact};
}

std::optional<Column> ExactConstants(std::span<const SyntaxPtr> literals, const DataType& type) {
  if (IsNested(FamilyOf(type))) return std::nullopt;
  ColumnBuilder constants(type);
  const std::function<bool(const Value&)> append = [&](const Value& constant) {
    if (const auto* list = std::get_if<Value::List>(&constant.data))
      return std::ranges::all_of(*list, append);
    const auto place = constant.is_null() ? std::nullopt : Place(constant, type);
    if (!place || !place->exact || place->is_nan) return false;
    const auto* whole = std::get_if<Int256>(&place->floor);
    const auto* bytes = std::get_if<std::string>(&place->floor);
    if (whole != nullptr && (*whole < RangeOf(type).least || *whole > RangeOf(type).most))
      return false;
    if (bytes != nullptr && type.id == TypeId::kFixedBinary && std::ssize(*bytes) != type.size)
      return false;
    constants.Append(place->floor);
    return ScalarAt(SingleValue(type, place->floor), 0) == place->floor;
  };
  for (const SyntaxPtr& literal : literals) {
    if (literal->kind != Syntax::Kind::kLiteral || !append(literal->value)) return std::nullopt;
  }
  return std::move(constants).Finish();
}

Column LiteralColumn(const Value& value) {
  if (const auto* truth = As<bool>(value)) return BoolColumn(Bitmap(1, *truth));
  if (const auto* integer = As<int64_t>(value))
    return SingleValue({TypeId::kInt64}, Int256(*integer));
  if (const auto* real = As<double>(value)) return SingleValue({TypeId::kFloat64}, *real);
  if (const auto digits = NumberText(value)) return DecimalColumn(*digits);
  if (const auto* text = As<std::string>(value)) return SingleValue({TypeId::kString}, *text);
  if (const auto* binary = As<Binary>(value)) return SingleValue({TypeId::kBinary}, binary->bytes);
  if (const auto* date = As<Date>(value))
    return SingleValue({TypeId::kDate64}, Int256(Int128{date->days} * kSecondsPerDay * 1000));
  if (const auto* time = As<Time>(value)) return TemporalColumn(TypeId::kTime64, time->nanos);
  if (const auto* timestamp = As<Timestamp>(value))
    return TemporalColumn(TypeId::kTimestamp, ToNanos(*timestamp));
  if (const auto* duration = As<Duration>(value))
    return TemporalColumn(TypeId::kDuration, ToNanos(*duration));
  return NullColumn({}, 1);
}

Value ValueAt(const Column& column, size_t row) {
  if (!column.IsValid(row)) return {};
  const Family family = FamilyOf(column.type);
  if (family == Family::kFloat) return FloatAt(column, row);
  if (family == Family::kBool) return WholeAt(column, row) != 0;
  if (family == Family::kBytes) {
    std::string bytes = std::get<std::string>(ScalarAt(column, row));
    return IsString(column.type.id) ? Value(std::move(bytes)) : Value(Binary{std::move(bytes)});
  }
  if (family == Family::kExact) {
    Decimal number;
    AppendText(column, row, number.text);
    return number;
  }
  const Int128 nanos = WholeAt(column, row).Times(NanosPerTick(column.type)).ToInt128();
  if (family == Family::kTime) return Time{static_cast<int64_t>(nanos)};
  if (family == Family::kDuration) return FromNanos<Duration>(nanos);
  if (column.type.id == TypeId::kTimestamp) return FromNanos<Timestamp>(nanos);
  return Date{static_cast<int64_t>(nanos / kNanosPerDay)};
}

std::string ToString(const Value& value, Spelling spelling) {
  const bool is_exact = spelling == Spelling::kExact;
  if (value.is_null()) return "NULL";
  if (const auto* list = As<Value::List>(value)) {
    std::vector<std::string> items;
    for (size_t i = 0; i < std::min(list->size(), MostItems(spelling)); ++i)
      items.push_back(ToString((*list)[i], spelling));
    if (list->size() > items.size())
      items.push_back(fmt::format("... {} more", list->size() - items.size()));
    return Join(items, ", ");
  }
  if (const auto* decimal = As<Decimal>(value)) return decimal->text;
  const Column column = LiteralColumn(value);
  std::string text;
  if (const auto* binary = is_exact ? As<Binary>(value) : nullptr) {
    for (const uint8_t byte : AsBytes(binary->bytes)) text += fmt::format("{:02X}", byte);
    return "X'" + text + "'";
  }
  AppendText(column, 0, text);
  if (const auto* real = As<double>(value); is_exact && real != nullptr && !std::isfinite(*real))
    return fmt::format("CAST('{}' AS DOUBLE)", text);
  switch (column.type.id) {
    case TypeId::kString:
    case TypeId::kBinary: return Quote(text, '\'');
    case TypeId::kDate64: return "DATE " + Quote(text, '\'');
    case TypeId::kTime64: return "TIME " + Quote(text, '\'');
    case TypeId::kTimestamp: return "TIMESTAMP " + Quote(text, '\'');
    case TypeId::kDuration: return "INTERVAL " + Quote(text, '\'');
    default: return text;
  }
}

}  // namespace lakesift
