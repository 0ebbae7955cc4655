// Times from times: by intervals, to the start of a period, and between zones.

#include <algorithm>

#include "base/text.h"
#include "column/text/parse_value.h"
#include "column/time_zone.h"
#include "expr/functions/kernel.h"
#include "expr/library/library.h"
#include "expr/library/time_units.h"

namespace lakesift {
namespace {

constexpr int64_t kMostMonths = int64_t{1} << 32;

int64_t TicksPerSecond(const DataType& type) {
  return kNanosPerSecond / static_cast<int64_t>(NanosPerTick(type));
}

int64_t Ticks(const std::optional<Scalar>& end) { return std::get<Int256>(end.value()).ToInt64(); }

bool IsDate(const DataType& type) {
  return FamilyOf(type) == Family::kInstant && type.id != TypeId::kTimestamp;
}

DataType NeedDuration(CallSite& call, size_t i, bool keeps_nanos) {
  if (call.family(i) != Family::kDuration && call[i].text() == nullptr && !call[i].is_null())
    call.Refuse(i, "an interval here, such as INTERVAL 1 HOUR");
  DataType type{TypeId::kDuration, keeps_nanos ? TimeUnit::kNano : TimeUnit::kMicro};
  call.Convert(i, type);
  return type;
}

// An interval times or over a number, or negated.
Function ScaledInterval(CallSite& call) {
  if (call.size() == 1 && call.family(0) != Family::kDuration)
    call.Refuse(0, "a number or an interval");
  if (call.size() == 1) call.arguments().push_back({.node = call[0].node, .constant = -1});
  const bool divides = call.name() == "/";
  if (!divides && call.family(1) == Family::kDuration)
    std::swap(call.arguments()[0], call.arguments()[1]);
  const DataType type = NeedDuration(call, 0, call.type(0).unit == TimeUnit::kNano);
  const bool is_whole = IsInteger(call.NeedNumber(1).id) && !divides;
  if (is_whole) call.NeedInteger(1);
  const auto kernel = [is_whole, divides](Frame& frame) {
    const Numbers<int64_t> ticks(frame.arguments[0]);
    if (is_whole) {
      const Numbers<int64_t> factors(frame.arguments[1]);
      return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
        return CheckedMultiply(ticks[row], factors[row], result);
      });
    }
    const Numbers<double> factors(frame.arguments[1]);
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
      const auto length = static_cast<double>(ticks[row]);
      return RoundToInt64(divides ? length / factors[row] : length * factors[row], result);
    });
  };
  return {type, kernel, divides ? nullptr : Always, kOverflowed};
}

// It goes round the clock.
Function ShiftedTimeOfDay(CallSite& call, bool subtracts) {
  call.Convert(0, MicroType(TypeId::kTime64));
  NeedDuration(call, 1, false);
  return {MicroType(TypeId::kTime64), [subtracts](Frame& frame) {
            const Numbers<int64_t> times(frame.arguments[0]);
            const Numbers<int64_t> lengths(frame.arguments[1]);
            return EachNumber<int64_t>(frame, [&](size_t row) {
              const int64_t step = lengths[row] % kMicrosPerDay;
              return FloorRemainder(times[row] % kMicrosPerDay + (subtracts ? -step : step),
                                    kMicrosPerDay);
            });
          }};
}

Function DifferenceOfInstants(CallSite& call) {
  const auto is_date = [&](size_t i) {
    const std::string* const text = call[i].text();
    return text != nullptr ? text->find(':') == std::string::npos : IsDate(call.type(i));
  };
  if (is_date(0) && is_date(1)) {
    for (const size_t i : {0, 1}) call.Convert(i, {TypeId::kDate32});
    return SumOfStored({TypeId::kInt64}, true);
  }
  const bool keeps_nanos =
      call.type(0).unit == TimeUnit::kNano && call.type(1).unit == TimeUnit::kNano;
  call.NeedTimestamp(1, keeps_nanos);
  return SumOfStored({TypeId::kDuration, call.NeedTimestamp(0, keeps_nanos).unit}, true);
}

// The day stays, unless the new month is too short for it.
Function AddMonths(CallSite& call) {
  const DataType type = call.NeedTimestamp(0, true);
  call.NeedInteger(1);
  const int64_t per_day = TicksPerSecond(type) * kSecondsPerDay;
  const auto kernel = [per_day](Frame& frame) {
    const Numbers<int64_t> ticks(frame.arguments[0]);
    const Numbers<int64_t> months(frame.arguments[1]);
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
      const int64_t day = FloorDivided(ticks[row], per_day);
      const int64_t month = MonthOfDay(day) + std::clamp(months[row], -kMostMonths, kMostMonths);
      const int64_t new_day =
          std::min(FirstDayOfMonth(month) + DateFromDays(day).day, FirstDayOfMonth(month + 1)) - 1;
      return CheckedMultiply(new_day - day, per_day, result) &&
             CheckedAdd(ticks[row], result, result);
    });
  };
  // The last days of a month may land on one, and their hours out of order.
  const auto keeps_order = [per_day](std::span<const Bounds> arguments) {
    const auto is_early = [&](int64_t at) {
      return DateFromDays(FloorDivided(at, per_day)).day < 28;
    };
    return is_early(Ticks(arguments[0].least)) && is_early(Ticks(arguments[0].most));
  };
  return {type, kernel, keeps_order, kOverflowed};
}

// Periods of so many microseconds, or else of months, one of which starts at the origin.
struct Periods {
  int64_t micros = 0;
  int64_t months = 0;
  int64_t origin = 0;        // In microseconds. Periods of months are moved by so much.
  int64_t origin_month = 0;  // As MonthOfDay counts.

  // The start of the period of `time`, and that of the next.
  std::pair<Int128, Int128> Around(int64_t time) const {
    if (months == 0) {
      const int64_t into =
          FloorRemainder(FloorRemainder(time, micros) - FloorRemainder(origin, micros), micros);
      return {Int128{time} - into, Int128{time} - into + micros};
    }
    const auto day =
        static_cast<int64_t>(FloorDivided<Int128>(Int128{time} - origin, kMicrosPerDay));
    const int64_t first = MonthOfDay(day) - FloorRemainder(MonthOfDay(day) - origin_month, months);
    return {Int128{FirstDayOfMonth(first)} * kMicrosPerDay + origin,
            Int128{FirstDayOfMonth(first + months)} * kMicrosPerDay + origin};
  }
};

// Of the first argument, which is in microseconds.
Function StartOfPeriod(DataType type, Periods periods) {
  const auto kernel = [periods](Frame& frame) {
    const Numbers<int64_t> times(frame.arguments[0]);
    const bool gives_days = frame.type.id == TypeId::kDate32;
    // Neighbouring rows are mostly of one period.
    int64_t start = 0;
    int64_t last = -1;
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
      if (times[row] < start || times[row] > last) {
        const auto [begin, end] = periods.Around(times[row]);
        if (begin < INT64_MIN) return false;
        start = static_cast<int64_t>(begin);
        last = static_cast<int64_t>(std::min<Int128>(end - 1, INT64_MAX));
      }
      result = gives_days ? DayOf(start) : start;
      return true;
    });
  };
  return {std::move(type), kernel, Always, kOverflowed};
}

// 2000-01-03, a Monday, and the month of it.
constexpr int64_t kFirstMonday = 10'959 * kMicrosPerDay;
constexpr int64_t kFirstMonth = int64_t{2000} * 12;

Function Truncation(CallSite& call) {
  const std::optional<Interval> unit = ParseIntervalUnit(call.ConstantText(0));
  if (!unit || (unit->months == 0 && unit->nanos < 1000))
    call.Reject(0, "this takes a unit from microsecond to millennium, such as 'day'");
  call.arguments().erase(call.arguments().begin());
  return StartOfPeriod(call.NeedTimestamp(0), {static_cast<int64_t>(unit->nanos / 1000),
                                               unit->months, unit->months > 0 ? 0 : kFirstMonday});
}

int64_t ConstantTicks(const CallSite& call, size_t i) {
  if (call[i].term || call[i].is_null()) call.Refuse(i, "a constant here");
  return WholeAt(call[i].AsTerm()->constant, 0).ToInt64();
}

// Of a width, a time, and perhaps an origin or an interval that moves the usual one.
Function Bucket(CallSite& call) {
  Periods periods{.origin_month = kFirstMonth};
  if (call.name() == "month_bucket") {
    periods.months = std::min(call.ConstantInteger(0), kMostMonths);
  } else {
    NeedDuration(call, 0, false);
    periods = {.micros = ConstantTicks(call, 0), .origin = kFirstMonday};
  }
  if (periods.micros <= 0 && periods.months <= 0)
    call.Reject(0, "a bucket must be at least a microsecond wide");
  if (call.size() > 2 && call.family(2) == Family::kDuration) {
    NeedDuration(call, 2, false);
    if (!CheckedAdd(periods.origin, ConstantTicks(call, 2), periods.origin))
      call.Reject(2, "this interval is too long");
  } else if (call.size() > 2) {
    if (const std::string* text = call[2].text(); text != nullptr && !ParseInstant(Trim(*text)))
      call.Reject(2, "this takes an origin; for a zone's days, bucket the time AT TIME ZONE");
    call.NeedTimestamp(2);
    periods.origin_month = MonthOfDay(DayOf(ConstantTicks(call, 2)));
    if (periods.months == 0) periods.origin = ConstantTicks(call, 2);
  }
  call.arguments() = {call[1]};
  const bool is_date = IsDate(call.type(0));
  const DataType type = call.NeedTimestamp(0);
  return StartOfPeriod(is_date ? DataType{TypeId::kDate32} : type, periods);
}

// An instant becomes what the zone's clocks read, and a reading becomes an instant.
Function AtTimeZone(CallSite& call) {
  const std::string name = call.ConstantText(0);
  const TimeZone zone =
      At(*call[0].node, [&] { return TimeZone(EqualsIgnoringCase(name, "utc") ? "UTC" : name); });
  call.arguments().erase(call.arguments().begin());
  DataType type = call.NeedTimestamp(0, true);
  const bool is_instant = !type.timezone.empty();
  type.timezone = is_instant ? "" : "UTC";
  const int64_t per_second = TicksPerSecond(type);
  const auto shift_at = [=](int64_t second) {
    return per_second * (is_instant ? zone.OffsetAtInstant(second) : -zone.OffsetAtReading(second));
  };
  const auto kernel = [=](Frame& frame) {
    const Numbers<int64_t> ticks(frame.arguments[0]);
    int64_t second = 0;
    int64_t shift = shift_at(0);
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
      if (const int64_t own = FloorDivided(ticks[row], per_second); own != second)
        shift = shift_at(second = own);
      return CheckedAdd(ticks[row], shift, result);
    });
  };
  // Clocks are set back, so order holds only where they surely are not changed.
  const auto prove = [=](std::span<const Bounds> arguments) -> Bounds {
    const Bounds& bounds = arguments[0];
    if (!bounds.least || !bounds.most) return bounds.may_have_value ? Bounds() : bounds.Loosened();
    const int64_t first = FloorDivided(Ticks(bounds.least), per_second);
    const int64_t last = FloorDivided(Ticks(bounds.most), per_second);
    const bool is_steady =
        zone.is_utc() || (last - first < 2 * kSecondsPerDay && shift_at(first) == shift_at(last));
    const Int256 slack = is_steady ? 0 : per_second * kSecondsPerDay;
    const Int256 shift = is_steady ? shift_at(first) : 0;
    const Int256 least = std::get<Int256>(*bounds.least) + shift - slack;
    const Int256 most = std::get<Int256>(*bounds.most) + shift + slack;
    if (least < INT64_MIN || most > INT64_MAX) return {};
    return {least, most, bounds.may_have_null};
  };
  return {.type = type, .kernel = kernel, .failure = kOverflowed, .prove = prove};
}

constexpr LibraryEntry kTimeShiftsEntries[] = {
    {"add_months", 2, 2, AddMonths}, {"date_trunc", 2, 2, Truncation},
    {"datetrunc", 2, 2, Truncation}, {"time_bucket", 2, 3, Bucket},
    {"month_bucket", 2, 3, Bucket},  {"timezone", 2, 2, AtTimeZone},
};

}  // namespace

Function TimeArithmetic(CallSite& call) {
  if (call.size() == 1 || call.name() == "*" || call.name() == "/") return ScaledInterval(call);
  const bool subtracts = call.name() == "-";
  // Of a sum, the point in time goes first.
  const auto rank = [&](size_t i) {
    const Family family = call.family(i);
    return family == Family::kInstant  ? 0
           : family == Family::kTime   ? 1
           : call[i].text() != nullptr ? 2
                                       : 3;
  };
  if (!subtracts && rank(1) < rank(0)) std::swap(call.arguments()[0], call.arguments()[1]);
  const auto is_instant = [&](size_t i) {
    const std::string* const text = call[i].text();
    return text != nullptr ? ParseInstant(Trim(*text)).has_value()
                           : call.family(i) == Family::kInstant;
  };
  if (call.family(0) == Family::kTime) return ShiftedTimeOfDay(call, subtracts);
  if (!is_instant(0)) {
    const bool keeps_nanos =
        call.type(0).unit == TimeUnit::kNano || call.type(1).unit == TimeUnit::kNano;
    NeedDuration(call, 0, keeps_nanos);
    return SumOfStored(NeedDuration(call, 1, keeps_nanos), subtracts);
  }
  if (subtracts && is_instant(1)) return DifferenceOfInstants(call);
  if (IsDate(call.type(0)) && IsInteger(call.type(1).id)) {
    call.Convert(0, {TypeId::kDate32});
    call.NeedInteger(1);
    return SumOfStored({TypeId::kDate32}, subtracts);
  }
  if (!subtracts && IsDate(call.type(0)) && call.family(1) == Family::kTime) {
    call.Convert(1, MicroType(TypeId::kTime64));
    return SumOfStored(call.NeedTimestamp(0), false);
  }
  const DataType type = call.NeedTimestamp(0, true);
  NeedDuration(call, 1, type.unit == TimeUnit::kNano);
  return SumOfStored(type, subtracts);
}

std::span<const LibraryEntry> TimeShiftEntries() { return kTimeShiftsEntries; }

}  // namespace lakesift
