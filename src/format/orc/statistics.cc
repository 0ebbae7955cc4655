#include "format/orc/statistics.h"

#include <array>
#include <cmath>

#include "column/calendar.h"
#include "column/text/parse_value.h"
#include "column/type_traits.h"
#include "format/java_time.h"
#include "format/orc/proto.h"

namespace lakesift::orc {
namespace {

constexpr const char* kSubject = "the column's statistics message";

// The fields of ColumnStatistics.
enum Tag : uint8_t {
  kValueCount = 1,
  kIntegers,
  kDoubles,
  kStrings,
  kBuckets,
  kDecimals,
  kDates,
  kBinaries,
  kTimestamps,
  kHasNull,
};

// A message of a few fields, by tag.
class Fields {
 public:
  explicit Fields(std::string_view message) {
    ForEachField(message, kSubject, [&](const ProtoField& field) {
      if (field.tag < fields_.size()) fields_[field.tag] = field;
    });
  }

  // Null when it is absent.
  const ProtoField* operator[](size_t tag) const {
    return fields_[tag].tag == tag ? &fields_[tag] : nullptr;
  }
  Fields Inner(size_t tag) const { return Fields(fields_[tag].bytes); }

 private:
  std::array<ProtoField, kHasNull + 1> fields_{};
};

// Sets each end whose field is there and converts.
template <typename Convert>
void SetExtremes(const ProtoField* least, const ProtoField* most, Bounds& bounds,
                 const Convert& convert) {
  if (least != nullptr) bounds.least = convert(*least, false);
  if (most != nullptr) bounds.most = convert(*most, true);
}

void ReadBooleans(std::string_view buckets, uint64_t values, Bounds& bounds) {
  std::vector<uint64_t> trues;
  ForEachField(buckets, kSubject, [&](const ProtoField& field) { field.AppendTo(trues); });
  if (trues.size() != 1 || trues[0] > values) return;
  bounds.least = Int256(trues[0] == values ? 1 : 0);
  bounds.most = Int256(trues[0] > 0 ? 1 : 0);
}

void ReadFloats(const Fields& doubles, TypeId id, Bounds& bounds) {
  // A NaN spoils the comparisons that made the extremes, and only the sum shows that there is none.
  if (doubles[3] == nullptr || !std::isfinite(doubles[3]->real())) return;
  bounds.may_have_nan = false;
  SetExtremes(doubles[1], doubles[2], bounds, [&](const ProtoField& field, bool) {
    return std::isnan(field.real()) ? std::nullopt : std::optional(RoundToWidth(field.real(), id));
  });
}

void ReadStrings(const Fields& strings, Bounds& bounds) {
  SetExtremes(strings[strings[1] != nullptr ? 1 : 4], strings[strings[2] != nullptr ? 2 : 5],
              bounds, [](const ProtoField& field, bool is_most) {
                // The C++ writer compares no further than a zero byte.
                std::string bound(field.bytes.substr(0, field.bytes.find('\0')));
                if (is_most && bound.size() < field.bytes.size()) bound += '\1';
                return bound;
              });
}

void ReadDecimals(const Fields& decimals, int scale, Bounds& bounds) {
  SetExtremes(decimals[1], decimals[2], bounds,
              [&](const ProtoField& field, bool is_most) -> std::optional<Scalar> {
                const std::optional<Floored> number = ParseScaled(field.bytes, scale);
                if (!number) return std::nullopt;
                return number->floor + (is_most && !number->exact ? 1 : 0);
              });
}

// How far a timestamp may be read from where its writer's statistics put it, in milliseconds.
int64_t TimestampSlack(int64_t millis, bool is_julian) {
  constexpr int64_t kMillisPerDay = 1000 * kSecondsPerDay;
  if (is_julian && millis < (kFirstGregorianDay + 1) * kMillisPerDay) return INT64_MAX;
  // Java has no local mean times, which the time zone database has before 1900.
  if (millis < (kFirstZonedDay + 1) * kMillisPerDay) return kMillisPerDay;
  // Writers disagree on how the fractions of negative seconds round.
  return millis < kMillisPerDay ? 1000 : 0;
}

void ReadTimestamps(const Fields& timestamps, const DataType& type, bool is_julian,
                    Bounds& bounds) {
  // The other pair depends on the writer's zone, and the nanoseconds on how it rounds.
  SetExtremes(timestamps[3], timestamps[4], bounds, [&](const ProtoField& field, bool is_most) {
    const Int256 millis = field.signed_number();
    const Int256 slack = TimestampSlack(field.signed_number(), is_julian);
    Int256 ticks =
        is_most ? (millis + slack + 1).TimesPowerOfTen(6) - 1 : (millis - slack).TimesPowerOfTen(6);
    ticks.FloorDivide(NanosPerTick(type));
    return ticks;
  });
}

void DropIfOutside(const WholeRange& range, std::optional<Scalar>& bound) {
  if (!bound) return;
  const Int256& value = std::get<Int256>(*bound);
  if (value < range.least || value > range.most) bound.reset();
}

bool TrustsExtremes(const PostScript& postscript, const Footer& footer, const ColumnType& column) {
  // Java's releases 1.5.0 to 1.5.5 got the extremes of short decimals wrong.
  const bool has_decimal_bug = footer.writer == Writer::kJava && postscript.writer_version == 6 &&
                               column.kind == Kind::kDecimal && column.precision <= 18;
  const bool has_timestamp_bug = footer.writer == Writer::kCudf &&
                                 (column.kind == Kind::kTimestamp || column.kind == Kind::kInstant);
  return postscript.writer_version > 0 && !has_decimal_bug && !has_timestamp_bug;
}

}  // namespace

StatisticsJudge::StatisticsJudge(const PostScript& postscript, const Footer& footer, size_t column,
                                 const DataType& type)
    : type_(type),
      trusts_extremes_(TrustsExtremes(postscript, footer, footer.columns[column])),
      is_julian_(footer.is_julian) {}

Bounds StatisticsJudge::BoundsOf(std::string_view message, uint64_t rows) const try {
  const Fields fields(message);
  if (IsNested(FamilyOf(type_)) || fields[kValueCount] == nullptr) return {};
  const uint64_t values = fields[kValueCount]->number;
  const bool has_null = fields[kHasNull] != nullptr && fields[kHasNull]->number != 0;
  if (values > rows) return {};
  // Writers that keep no statistics also count no values.
  if (values == 0) return has_null ? Bounds::OnlyNulls() : Bounds();
  // The flag does not cover the rows where a struct above is null; the count does.
  Bounds bounds{.may_have_null = fields[kHasNull] == nullptr || has_null || values < rows};
  if (trusts_extremes_) ReadExtremes(message, values, bounds);
  if (bounds.least && bounds.most && *bounds.least > *bounds.most) return {};
  bounds.is_tight = bounds.least && bounds.most &&
                    (IsInteger(type_.id) || (type_.id == TypeId::kDate32 && !is_julian_));
  bounds.nulls = rows - values;
  return bounds;
} catch (const Error&) {
  return {};
}

void StatisticsJudge::ReadExtremes(std::string_view message, uint64_t values,
                                   Bounds& bounds) const {
  const Fields fields(message);
  const bool is_date = type_.id == TypeId::kDate32;
  if (IsInteger(type_.id) || is_date) {
    const Fields numbers = fields.Inner(is_date ? kDates : kIntegers);
    SetExtremes(numbers[1], numbers[2], bounds, [&](const ProtoField& field, bool) {
      const int64_t number = field.signed_number();
      return Int256(is_date && is_julian_ && number >= INT32_MIN ? FromJulianDay(number) : number);
    });
  }
  if (type_.id == TypeId::kBool && fields[kBuckets] != nullptr)
    ReadBooleans(fields[kBuckets]->bytes, values, bounds);
  if (FamilyOf(type_) == Family::kFloat) ReadFloats(fields.Inner(kDoubles), type_.id, bounds);
  if (type_.id == TypeId::kString) ReadStrings(fields.Inner(kStrings), bounds);
  if (IsDecimal(type_.id)) ReadDecimals(fields.Inner(kDecimals), type_.scale, bounds);
  if (type_.id == TypeId::kTimestamp)
    ReadTimestamps(fields.Inner(kTimestamps), type_, is_julian_, bounds);
  if (IsWhole(FamilyOf(type_))) {
    const WholeRange range = RangeOf(type_);
    DropIfOutside(range, bounds.least);
    DropIfOutside(range, bounds.most);
  }
}

}  // namespace lakesift::orc
