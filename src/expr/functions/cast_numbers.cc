#include "expr/functions/cast_numbers.h"

#include <charconv>

#include "base/text.h"
#include "column/gather.h"
#include "column/text/parse_value.h"
#include "column/type_traits.h"
#include "expr/functions/kernel.h"

namespace lakesift {
namespace {

bool HasSmallScale(const DataType& type) {
  return WidthOf(type) <= 16 && type.scale >= 0 && type.scale <= 38;
}

template <typename T>
Column Multiplied(Frame& frame, T factor) {
  const Numbers<T> values(frame.arguments[0]);
  if (factor == 1) return NumberColumn<T>(frame.type, values.bytes(), frame.failed);
  return TryEachNumber<T>(
      frame, [&](size_t row, T& result) { return CheckedMultiply(values[row], factor, result); });
}

std::optional<Column> FromExact(Frame& frame, CastMode mode) {
  const Column& column = frame.arguments[0];
  const DataType& from = column.type;
  const DataType& to = frame.type;
  if (!HasSmallScale(from) || !HasSmallScale(to)) return std::nullopt;
  if (to.id == TypeId::kFloat64 && mode != CastMode::kLossless)
    return NumberColumn<double>(to, Numbers<double>(column).bytes(), frame.failed);
  if (to.id == TypeId::kFloat32 && IsInteger(from.id) && WidthOf(from) <= 4)
    return NumberColumn<double>(to, Numbers<double>(column).bytes(), frame.failed);
  if (FamilyOf(to) != Family::kExact) return std::nullopt;
  if (from.scale == to.scale && FitsInt64(from) && FitsInt64(to))
    return Multiplied<int64_t>(frame, 1);
  if (to.scale >= from.scale) return Multiplied(frame, WidePowerOfTen(to.scale - from.scale));
  if (mode != CastMode::kRound) return std::nullopt;
  return EachNumber<Int128>(
      frame, [values = Numbers<Int128>(column), unit = WidePowerOfTen(from.scale - to.scale)](
                 size_t row) { return RoundDivided(values[row], unit); });
}

std::optional<Column> FromFloat(Frame& frame, CastMode mode) {
  const DataType& to = frame.type;
  const bool is_widening = to.id == TypeId::kFloat64;
  if (!is_widening && (!IsInteger(to.id) || !FitsInt64(to) || mode != CastMode::kRound))
    return std::nullopt;
  const Numbers<double> values(frame.arguments[0]);
  if (is_widening) return NumberColumn<double>(to, values.bytes(), frame.failed);
  return TryEachNumber<int64_t>(
      frame, [&](size_t row, int64_t& result) { return RoundToInt64(values[row], result); });
}

std::optional<Column> FromTemporal(Frame& frame, CastMode mode) {
  const Column& column = frame.arguments[0];
  if (FamilyOf(column.type) != FamilyOf(frame.type) || frame.type.id == TypeId::kDate64)
    return std::nullopt;
  const auto tick = static_cast<int64_t>(NanosPerTick(column.type));
  const auto new_tick = static_cast<int64_t>(NanosPerTick(frame.type));
  if (new_tick <= tick) return Multiplied(frame, tick / new_tick);
  if (mode != CastMode::kRound) return std::nullopt;
  return EachNumber<int64_t>(frame, [values = Numbers<int64_t>(column), unit = new_tick / tick](
                                        size_t row) { return FloorDivided(values[row], unit); });
}

std::optional<Column> FromText(Frame& frame, CastMode mode) {
  const DataType& to = frame.type;
  const bool is_float = FamilyOf(to) == Family::kFloat;
  if (!is_float && (!IsInteger(to.id) || !FitsInt64(to))) return std::nullopt;
  const Column flat = Decoded(frame.arguments[0]);
  const Texts texts(flat);
  if (is_float) {
    return TryEachNumber<double>(frame, [&](size_t row, double& result) {
      const std::optional<double> number = ParseFloat(Trim(texts[row]), to.id);
      result = number.value_or(0);
      return number.has_value();
    });
  }
  return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
    const std::string_view text = texts[row];
    if (text.empty()) return false;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), result);
    if (error == std::errc() && end == text.data() + text.size()) return true;
    const std::optional<Scalar> unusual = CastScalar(std::string(text), flat.type, to, mode);
    if (unusual) result = std::get<Int256>(*unusual).ToInt64();
    return unusual.has_value();
  });
}

}  // namespace

std::optional<Column> CastNumbers(const Column& column, const DataType& to, CastMode mode,
                                  Bitmap& failed) {
  Frame frame{to, {&column, 1}, column.length, std::move(failed)};
  const Family family = FamilyOf(column.type);
  std::optional<Column> cast = family == Family::kExact            ? FromExact(frame, mode)
                               : family == Family::kFloat          ? FromFloat(frame, mode)
                               : IsTemporal(family)                ? FromTemporal(frame, mode)
                               : column.type.id == TypeId::kString ? FromText(frame, mode)
                                                                   : std::nullopt;
  failed = std::move(frame.failed);
  return cast;
}

}  // namespace lakesift
