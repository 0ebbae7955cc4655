#include "source/paimon/casts.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "column/calendar.h"
#include "column/text/parse_value.h"
#include "column/time_zone.h"
#include "column/type_traits.h"
#include "expr/functions/cast.h"
#include "source/paimon/java_text.h"

namespace lakesift::paimon {
namespace {

using MaybeScalar = std::optional<Scalar>;

bool IsNumber(const Type& type) { return type.kind <= Kind::kDecimal; }
bool IsBytes(const Type& type) { return type.kind == Kind::kString || type.kind == Kind::kBinary; }
bool IsLongInteger(const Type& type) {
  return type.kind == Kind::kInteger && WidthOf(type.arrow) >= 4;
}

bool IsImplemented(const Type& from, const Type& to, const TimeZone& zone) {
  if (from.kind > Kind::kInstant || to.kind > Kind::kInstant) return false;
  if (from.kind == to.kind || from.kind == Kind::kString || to.kind == Kind::kString) return true;
  if (IsNumber(from) && IsNumber(to))
    return to.kind != Kind::kBoolean || from.kind == Kind::kInteger;
  // Elsewhere, Paimon's implementations disagree.
  if (IsLongInteger(from) || IsLongInteger(to)) {
    const Type& other = IsLongInteger(from) ? to : from;
    return other.kind == Kind::kTimestamp || (other.kind == Kind::kInstant && zone.is_utc());
  }
  return (from.is_timestamp() && to.kind >= Kind::kDate) ||
         (to.is_timestamp() && from.kind >= Kind::kDate);
}

Int256 Wrapped(const Int256& value, const Type& to) {
  const auto bytes = value.ToLittleEndian();
  return Int256::FromLittleEndian({bytes.data(), WidthOf(to.arrow)}, true);
}

Int256 WholePart(const Int256& value, int scale) {
  Int256 size = value.negative() ? -value : value;
  for (; scale > 0; --scale) size.FloorDivide(10);
  return value.negative() ? -size : size;
}

Int256 Saturated(double value, const Type& to) {
  const WholeRange range =
      RangeOf({to.arrow.id == TypeId::kInt64 ? TypeId::kInt64 : TypeId::kInt32});
  if (std::isnan(value)) return 0;
  return std::clamp(Int256(static_cast<Int128>(std::clamp(value, -1e20, 1e20))), range.least,
                    range.most);
}

// Strings count characters.
std::string Fitted(std::string bytes, const Type& to) {
  size_t length = 0;
  size_t end = 0;
  for (; end < bytes.size(); ++end) {
    if (to.kind == Kind::kString && IsUtf8Continuation(bytes[end])) continue;
    if (length == static_cast<size_t>(to.precision)) break;
    ++length;
  }
  bytes.resize(end);
  return bytes.append(to.is_padded ? to.precision - length : 0,
                      to.kind == Kind::kString ? ' ' : '\0');
}

MaybeScalar TruthOf(std::string_view text) {
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return EqualsIgnoringCase(word, text); });
  };
  if (is_among({"t", "true", "y", "yes", "1"})) return Int256(1);
  return is_among({"f", "false", "n", "no", "0"}) ? MaybeScalar(Int256(0)) : std::nullopt;
}

class Caster {
 public:
  Caster(Type from, Type to, const std::string& zone)
      : from_(std::move(from)), to_(std::move(to)), zone_(zone) {
    if (!IsImplemented(from_, to_, zone_))
      Fail(ErrorKind::kUnsupported,
           "its type was changed from {} to {}, and that cast is not supported", from_.name,
           to_.name);
  }

  MaybeScalar operator()(const Scalar& value) const {
    if (IsBytes(to_))
      return Fitted(CastText(from_.is_timestamp() ? Scalar(Reading(value)) : value, from_), to_);
    if (IsBytes(from_)) return FromText(std::get<std::string>(value));
    if (IsNumber(from_) && IsNumber(to_)) return FromNumber(value);
    if (from_.kind == to_.kind)
      return FromNanos(std::get<Int256>(value).Times(NanosPerTick(from_.arrow)));
    return FromReading(Reading(value));
  }

 private:
  [[noreturn]] void FailOn(std::string_view text) const {
    FailBadData("its type was changed from {} to {}, and '{}' cannot be cast", from_.name, to_.name,
                text.substr(0, 100));
  }

  // A temporal value, or seconds since 1970, as nanoseconds on the wall clock.
  Int256 Reading(const Scalar& value) const {
    const Int256 nanos = std::get<Int256>(value).Times(
        from_.kind == Kind::kInteger ? kNanosPerSecond : NanosPerTick(from_.arrow));
    return from_.kind == Kind::kInstant ? zone_.Reading(nanos) : nanos;
  }

  Scalar FromReading(Int256 nanos) const {
    if (to_.kind == Kind::kInteger) {
      nanos.FloorDivide(1'000'000);
      return Wrapped(WholePart(nanos, 3), to_);
    }
    if (to_.kind == Kind::kTime) nanos = nanos.FloorDivide(kNanosPerDay);
    return FromNanos(to_.kind == Kind::kInstant ? zone_.Instant(nanos) : nanos);
  }

  Scalar FromNanos(Int256 nanos) const {
    const uint64_t step = to_.is_timestamp() ? PowerOfTen(9 - to_.precision) : 1;
    nanos.FloorDivide(step);
    nanos = nanos.Times(step);
    nanos.FloorDivide(NanosPerTick(to_.arrow));
    if (nanos != Wrapped(nanos, to_))
      FailBadData("a value does not fit {}; int96_unit=\"us\" reaches further than nanoseconds",
                  to_.arrow.ToString());
    return nanos;
  }

  MaybeScalar FromNumber(const Scalar& value) const {
    const auto* real = std::get_if<double>(&value);
    if (to_.kind == Kind::kInteger)
      return Wrapped(real != nullptr ? Saturated(*real, to_)
                                     : WholePart(std::get<Int256>(value), from_.arrow.scale),
                     to_);
    if (real != nullptr && to_.kind == Kind::kFloat) return RoundToWidth(*real, to_.arrow.id);
    if (real != nullptr && !std::isfinite(*real)) FailOn(CastText(value, from_));
    // A float becomes a double first.
    return CastScalar(value, real != nullptr ? DataType{TypeId::kFloat64} : from_.arrow, to_.arrow,
                      CastMode::kRound);
  }

  MaybeScalar FromText(const std::string& whole_text) const {
    const std::string_view text = Trim(whole_text);
    MaybeScalar value;
    if (to_.kind == Kind::kBoolean) {
      value = TruthOf(text);
    } else if (to_.kind == Kind::kInteger) {
      if (text.find_first_of("eE") == std::string_view::npos && ParseScaled(text, 0)) {
        const std::string_view digits = text.substr(0, text.find('.'));
        value = CastScalar(std::ranges::any_of(digits, IsDigit) ? std::string(digits) : "0",
                           from_.arrow, to_.arrow, CastMode::kExact);
      }
    } else if (to_.kind == Kind::kDecimal) {
      if (ParseScaled(text, 0))
        return CastScalar(whole_text, from_.arrow, to_.arrow, CastMode::kRound);
    } else if (!to_.is_timestamp()) {
      value = CastScalar(whole_text, from_.arrow, to_.arrow, CastMode::kRound);
    } else if (const auto nanos = ParseInstant(text)) {
      value = FromReading(*nanos);
    }
    if (!value) FailOn(text);
    return value;
  }

  Type from_;
  Type to_;
  TimeZone zone_;
};

}  // namespace

ValueCast MakeCast(const Type& from, const Type& to, const std::string& zone) {
  return Caster(from, to, zone);
}

bool KeepsValues(const Type& from, const Type& to) {
  if (from.kind != to.kind || from.kind > Kind::kInstant) return false;
  if (IsBytes(from))
    return to.is_padded ? from.is_padded && from.precision == to.precision
                        : from.precision <= to.precision;
  if (from.is_timestamp())
    return from.arrow.unit == to.arrow.unit && from.precision <= to.precision;
  return WidthOf(from.arrow) <= WidthOf(to.arrow) && from.arrow.scale == to.arrow.scale &&
         from.arrow.precision <= to.arrow.precision;
}

ValueCast ToWallClock(const DataType& type, const std::string& zone) {
  return [tick = NanosPerTick(type), clocks = TimeZone(zone)](const Scalar& instant) {
    Int256 reading = clocks.Reading(std::get<Int256>(instant).Times(tick));
    reading.FloorDivide(tick);
    return MaybeScalar(reading);
  };
}

bool IsUtc(const std::string& zone) { return TimeZone(zone).is_utc(); }

}  // namespace lakesift::paimon
