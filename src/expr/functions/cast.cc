#include "expr/functions/cast.h"
#include "column/annotations.h"
#include "column/interval.h"
#include "column/variant.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "column/builder.h"
#include "column/calendar.h"
#include "column/gather.h"
#include "column/text/parse_value.h"
#include "column/text/utf8.h"
#include "column/text/value_text.h"
#include "column/type_traits.h"
#include "expr/functions/cast_numbers.h"
#include "expr/names.h"

namespace lakesift {
namespace {

using MaybeScalar = std::optional<Scalar>;

bool IsNumber(Family family) { return family >= Family::kBool && family <= Family::kFloat; }
bool IsDate(TypeId id) { return id == TypeId::kDate32 || id == TypeId::kDate64; }

MaybeScalar IfInRange(const Int256& value, const DataType& to) {
  // Most values are far inside, and need no exact range.
  if (WidthOf(to) >= 8 && !IsDecimal(to.id) && value >= 0 && value <= INT64_MAX) return value;
  const WholeRange range = RangeOf(to);
  return value >= range.least && value <= range.most ? MaybeScalar(value) : std::nullopt;
}

MaybeScalar ExactFromText(std::string_view text, const DataType& to, CastMode mode) {
  const auto number = ParseScaled(text, to.scale);
  if (!number || (!number->exact && mode != CastMode::kRound)) return std::nullopt;
  return IfInRange(number->floor + (number->rounds_up ? 1 : 0), to);
}

MaybeScalar TemporalFromNanos(Int256 nanos, const DataType& to, CastMode mode) {
  if (IsDate(to.id)) {
    nanos.FloorDivide(kNanosPerDay);
    nanos = nanos.Times(kNanosPerDay);
  }
  if (nanos.FloorDivide(NanosPerTick(to)) != 0 && mode != CastMode::kRound) return std::nullopt;
  return IfInRange(nanos, to);
}

std::string TextOf(const Scalar& value, const DataType& type) {
  std::string text;
  AppendText(type, value, text);
  return text;
}

MaybeScalar FromWhole(const Int256& value, const DataType& from, const DataType& to,
                      CastMode mode) {
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(to);
  if (target == Family::kBool) return Int256(value != 0 ? 1 : 0);
  if (IsTemporal(source) && IsTemporal(target)) {
    Int256 nanos = value.Times(NanosPerTick(from));
    if (source != target) nanos = nanos.FloorDivide(kNanosPerDay);
    return TemporalFromNanos(nanos, to, mode);
  }
  if (target == Family::kFloat) {
    if (mode == CastMode::kLossless && IsInteger(from.id) &&
        static_cast<Int128>(static_cast<double>(value.ToInt128())) != value.ToInt128())
      return std::nullopt;
    if (from.scale == 0 && value == value.ToInt64() && to.id == TypeId::kFloat64)
      return static_cast<double>(value.ToInt64());
    return *ParseFloat(fmt::format("{}e{}", value.ToString(), -from.scale), to.id);
  }
  if (to.scale >= from.scale) return IfInRange(value.TimesPowerOfTen(to.scale - from.scale), to);
  return ExactFromText(TextOf(value, from), to, mode);
}

MaybeScalar FromFloat(double value, const DataType& from, const DataType& to, CastMode mode) {
  if (FamilyOf(to) == Family::kFloat) {
    const double rounded = RoundToWidth(value, to.id);
    return std::isinf(rounded) && !std::isinf(value) ? std::nullopt : MaybeScalar(rounded);
  }
  if (!std::isfinite(value)) return std::nullopt;
  if (to.id == TypeId::kBool) return Int256(value != 0 ? 1 : 0);
  // A float stands for the shortest decimal that reads back as it.
  if (IsDecimal(to.id)) return ExactFromText(TextOf(value, from), to, mode);
  const double whole = std::nearbyint(value);
  if (std::fabs(whole) > 1e30 || (whole != value && mode != CastMode::kRound)) return std::nullopt;
  return IfInRange(static_cast<Int128>(whole), to);
}

MaybeScalar FromBytes(const std::string& bytes, const DataType& to, CastMode mode) {
  const std::string_view text = Trim(bytes);
  std::optional<Int128> nanos;
  switch (FamilyOf(to)) {
    case Family::kBytes:
      if (to.id == TypeId::kString && !IsUtf8(bytes)) return std::nullopt;
      if (to.id == TypeId::kFixedBinary && bytes.size() != WidthOf(to)) return std::nullopt;
      return bytes;
    case Family::kBool:
      if (const auto truth = ParseBool(text)) return Int256(*truth ? 1 : 0);
      return std::nullopt;
    case Family::kExact: return ExactFromText(text, to, mode);
    case Family::kFloat: return ParseFloat(text, to.id);
    case Family::kInstant: nanos = ParseInstant(text); break;
    case Family::kTime: nanos = ParseTimeOfDay(text); break;
    default: nanos = ParseDuration(text);
  }
  return nanos ? TemporalFromNanos(*nanos, to, mode) : std::nullopt;
}

// Whether the stored bytes already are values of `to`.
bool IsRelabelling(const DataType& from, const DataType& to) {
  if (from.id == TypeId::kString && to.id == TypeId::kBinary) return true;
  return from.id == to.id && from.unit == to.unit && from.scale == to.scale &&
         from.size == to.size && from.precision <= to.precision;
}

Column CastFlat(const Column& column, const DataType& to, CastMode mode, uint64_t& failures) {
  if (column.dictionary && column.dictionary->length <= column.length) {
    uint64_t entry_failures = 0;
    Column out = column;
    out.type = to;
    out.dictionary =
        std::make_shared<const Column>(CastFlat(*column.dictionary, to, mode, entry_failures));
    if (entry_failures == 0) return out;
  }
  if (IsRelabelling(column.type, to)) {
    Column out = Decoded(column);
    out.type = to;
    return out;
  }
  Bitmap failed(column.length, false);
  if (std::optional<Column> out = CastNumbers(column, to, mode, failed)) {
    failed.Flip();
    out->SetValidity(std::move(failed &= column.ValidRows()));
    failures += out->null_count - column.null_count;
    return std::move(*out);
  }

  ColumnBuilder builder(to);
  for (size_t row = 0; row < column.length; ++row) {
    const MaybeScalar value = column.IsValid(row)
                                  ? CastScalar(ScalarAt(column, row), column.type, to, mode)
                                  : std::nullopt;
    value ? builder.Append(*value) : builder.AppendNull();
  }
  Column out = std::move(builder).Finish();
  failures += out.null_count - column.null_count;
  return out;
}

// A map cannot lack a key, so one whose key failed to cast is null as a whole.
Column WithoutNullKeys(const Column& maps) {
  const Bitmap has_key = maps.children[0].children[0].ValidRows();
  std::vector<RowRef> rows;
  for (uint32_t row = 0; row < maps.length; ++row) {
    const size_t begin = maps.offsets()[row];
    const size_t end = maps.offsets()[row + 1];
    rows.push_back({has_key.Count(begin, end) == end - begin ? 0 : RowRef::kNull, row});
  }
  return Gather(maps, rows);
}

bool CanCastByPosition(const DataType& from, const DataType& to) {
  return std::ranges::equal(from.children, to.children, CanCast, &Field::type, &Field::type);
}

Column CastUnion(const Column& column, const DataType& to, CastMode mode, uint64_t& failures) {
  std::vector<Column> members;
  for (size_t i = 0; i < to.children.size(); ++i)
    members.push_back(Cast(column.children[i], to.children[i].type, mode, failures));
  return UnionColumn(to, column.values, std::move(members));
}

}  // namespace

bool IsStoredFormOf(const DataType& from, const DataType& to) {
  if (to.id == TypeId::kString) return HasVariantShape(from);
  return from.id == TypeId::kFixedBinary && from.size == 12 && IsPlainInterval(to);
}

bool CanCast(const DataType& from, const DataType& to) {
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(to);
  if (source == Family::kNull || IsStoredFormOf(from, to)) return true;
  if (IsNested(source) || IsNested(target)) {
    if (from.id != to.id) return false;
    if (to.id == TypeId::kMap) return CanCastByPosition(from.children[0].type, to.children[0].type);
    if (to.id == TypeId::kSparseUnion) return CanCastByPosition(from, to);
    if (to.id == TypeId::kList) return CanCast(from.children[0].type, to.children[0].type);
    FieldMatcher matcher(from.children, to.children);
    for (size_t i = 0; i < to.children.size(); ++i) {
      const auto field = matcher.Find(i);
      if (field && !CanCast(from.children[*field].type, to.children[i].type)) return false;
    }
    return true;
  }
  if (target == Family::kNull) return false;
  if (source == target || from.id == TypeId::kString || to.id == TypeId::kString) return true;
  if (from.id == TypeId::kTimestamp && target == Family::kTime) return true;
  // Integers stand for a temporal type's ticks.
  if ((IsInteger(from.id) && IsTemporal(target)) || (IsTemporal(source) && IsInteger(to.id)))
    return true;
  return IsNumber(source) && IsNumber(target);
}

std::optional<Scalar> CastScalar(const Scalar& value, const DataType& from, const DataType& to,
                                 CastMode mode) {
  if (const auto* bytes = std::get_if<std::string>(&value)) return FromBytes(*bytes, to, mode);
  if (to.id == TypeId::kString) return TextOf(value, from);
  if (const auto* real = std::get_if<double>(&value)) return FromFloat(*real, from, to, mode);
  return FromWhole(std::get<Int256>(value), from, to, mode);
}

bool CastKeepsOrder(const DataType& from, const DataType& to, CastMode mode) {
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(to);
  if (source == Family::kExact && target == Family::kFloat)
    return mode != CastMode::kLossless || WidthOf(from) < 8;
  if (source != target) return false;
  if (source == Family::kFloat) return WidthOf(from) <= WidthOf(to);
  if (source == Family::kExact) return mode == CastMode::kRound || to.scale >= from.scale;
  if (IsTemporal(source))
    return mode == CastMode::kRound || IsDate(to.id) || NanosPerTick(to) <= NanosPerTick(from);
  return !IsNested(source) && IsRelabelling(from, to);
}

Column Cast(const Column& column, const DataType& to, CastMode mode, uint64_t& failures) {
  if (column.type == to) return column;
  if (column.type.id == TypeId::kNull) return NullColumn(to, column.length);
  if (IsStoredFormOf(column.type, to))
    return to.id == TypeId::kString ? VariantsAsJson(column)
                                    : IntervalsFromStored(column, failures);
  if (!IsNested(FamilyOf(to))) return CastFlat(column, to, mode, failures);
  if (to.id == TypeId::kSparseUnion) return CastUnion(column, to, mode, failures);

  Column out{to, column.length, column.null_count, column.validity, column.values};
  if (to.id == TypeId::kMap) {
    // Writers name keys and values as they like, so these match by position.
    Column entries = column.children[0];
    entries.type = to.children[0].type;
    for (size_t i = 0; i < 2; ++i)
      entries.children[i] =
          Cast(entries.children[i], entries.type.children[i].type, mode, failures);
    out.children.push_back(std::move(entries));
    return out.children[0].children[0].null_count > 0 ? WithoutNullKeys(out) : out;
  }
  FieldMatcher matcher(column.type.children, to.children);
  for (size_t i = 0; i < to.children.size(); ++i) {
    const auto field = to.id == TypeId::kList ? 0 : matcher.Find(i);
    const DataType& type = to.children[i].type;
    out.children.push_back(field ? Cast(column.children[*field], type, mode, failures)
                                 : NullColumn(type, column.length));
  }
  return out;
}

}  // namespace lakesift
