// Numbers from times, and times from numbers.

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/parse_value.h"
#include "expr/functions/kernel.h"
#include "expr/library/library.h"
#include "expr/library/time_units.h"

namespace lakesift {
namespace {

struct TimePart {
  std::string_view names;  // Each between spaces.
  int64_t grain;           // It is the same throughout every so many microseconds.
  // Within so many it cannot come round to where it was. 0 if it never does.
  int64_t cycle;
  int64_t (*of)(int64_t micros);
};

int64_t YearOf(int64_t micros) { return DateFromDays(DayOf(micros)).year; }
int64_t MonthOf(int64_t micros) { return DateFromDays(DayOf(micros)).month; }

// Centuries and millennia count from the year 1, and none is numbered 0.
template <int64_t kYears>
int64_t EraOf(int64_t micros) {
  const int64_t year = YearOf(micros);
  return year > 0 ? (year - 1) / kYears + 1 : year / kYears - 1;
}

template <int64_t kUnit, int64_t kWithin>
int64_t ClockPart(int64_t micros) {
  return FloorRemainder(micros, kWithin) / kUnit;
}

constexpr int64_t kDay = kMicrosPerDay;
constexpr int64_t kMostOfAMinute = 59 * kMicrosPerSecond;

constexpr TimePart kParts[] = {
    {" millennium millennia ", kDay, 0, EraOf<1000>},
    {" century centuries ", kDay, 0, EraOf<100>},
    {" decade decades ", kDay, 0, [](int64_t t) { return YearOf(t) / 10; }},
    {" year years yr yrs y ", kDay, 0, YearOf},
    {" isoyear ", kDay, 0, [](int64_t t) { return IsoYearOf(DayOf(t)); }},
    {" quarter quarters ", kDay, 270 * kDay, [](int64_t t) { return (MonthOf(t) + 2) / 3; }},
    {" month months mon mons ", kDay, 330 * kDay, MonthOf},
    {" week weeks w weekofyear ", kDay, 350 * kDay, [](int64_t t) { return IsoWeekOf(DayOf(t)); }},
    {" day days d dayofmonth ", kDay, 27 * kDay,
     [](int64_t t) -> int64_t { return DateFromDays(DayOf(t)).day; }},
    {" doy dayofyear ", kDay, 364 * kDay, [](int64_t t) { return DayOfYear(DayOf(t)) + 1; }},
    {" dow dayofweek weekday ", kDay, 6 * kDay, [](int64_t t) { return WeekdayOf(DayOf(t) + 1); }},
    {" isodow ", kDay, 6 * kDay, [](int64_t t) { return WeekdayOf(DayOf(t)) + 1; }},
    {" hour hours hr hrs h ", kMicrosPerHour, 23 * kMicrosPerHour, ClockPart<kMicrosPerHour, kDay>},
    {" minute minutes min mins m ", kMicrosPerMinute, 59 * kMicrosPerMinute,
     ClockPart<kMicrosPerMinute, kMicrosPerHour>},
    {" second seconds sec secs s ", kMicrosPerSecond, kMostOfAMinute,
     ClockPart<kMicrosPerSecond, kMicrosPerMinute>},
    {" millisecond milliseconds ms ", 1000, kMostOfAMinute, ClockPart<1000, kMicrosPerMinute>},
    {" microsecond microseconds us ", 1, kMostOfAMinute, ClockPart<1, kMicrosPerMinute>},
};

// A date, a timestamp, a time or an interval, in microseconds. Returns its family.
Family NeedMicros(CallSite& call, size_t i) {
  const Family family = call.family(i);
  if (family == Family::kTime) call.Convert(i, MicroType(TypeId::kTime64));
  if (family == Family::kDuration) call.Convert(i, MicroType(TypeId::kDuration));
  if (family != Family::kTime && family != Family::kDuration) call.NeedTimestamp(i);
  return family;
}

Function EpochSeconds(CallSite& call) {
  NeedMicros(call, 0);
  const auto kernel = [](Frame& frame) {
    return EachNumber<double>(frame, [micros = Numbers<int64_t>(frame.arguments[0])](size_t row) {
      return static_cast<double>(micros[row]) / kMicrosPerSecond;
    });
  };
  return {{TypeId::kFloat64}, kernel, Always};
}

// An interval has days, and then the parts of a clock.
Function PartOfInterval(const TimePart& part) {
  return {{TypeId::kInt64}, [&part](Frame& frame) {
            const Numbers<int64_t> micros(frame.arguments[0]);
            return EachNumber<int64_t>(frame, [&](size_t row) {
              if (part.grain == kDay) return micros[row] / kDay;
              const int64_t clock = micros[row] % kDay;
              return clock < 0 ? -part.of(-clock) : part.of(clock);
            });
          }};
}

// Of the only argument.
Function PartOf(CallSite& call, const TimePart& part) {
  const Family family = NeedMicros(call, 0);
  const bool is_days = part.names.starts_with(" day ");
  if (part.grain == kDay && (family == Family::kTime || (family == Family::kDuration && !is_days)))
    call.Refuse(0, "a date or a timestamp");
  if (family == Family::kDuration) return PartOfInterval(part);
  const auto kernel = [&part](Frame& frame) {
    const Numbers<int64_t> micros(frame.arguments[0]);
    // Neighbouring rows are mostly of one grain.
    uint64_t start = 0;
    int64_t value = part.of(0);
    return EachNumber<int64_t>(frame, [&, grain = static_cast<uint64_t>(part.grain)](size_t row) {
      if (micros[row] - start >= grain) {
        start = static_cast<uint64_t>(micros[row]) - FloorRemainder(micros[row], part.grain);
        value = part.of(micros[row]);
      }
      return value;
    });
  };
  return {{TypeId::kInt64}, kernel, [&part](std::span<const Bounds> arguments) {
            const Int256 least = std::get<Int256>(arguments[0].least.value());
            const Int256 most = std::get<Int256>(arguments[0].most.value());
            return part.cycle == 0 || (most - least <= part.cycle &&
                                       part.of(least.ToInt64()) <= part.of(most.ToInt64()));
          }};
}

const TimePart* FindPart(std::string_view name) {
  const std::string word = " " + AsciiLowered(name) + " ";
  const TimePart* const part = std::ranges::find_if(
      kParts, [&](const TimePart& one) { return one.names.find(word) != std::string_view::npos; });
  return part != std::end(kParts) && name.find(' ') == std::string_view::npos ? part : nullptr;
}

Function NamedPart(CallSite& call) { return PartOf(call, *FindPart(call.name())); }

Function DatePart(CallSite& call) {
  const std::string name = call.ConstantText(0);
  const TimePart* const part = FindPart(name);
  if (part == nullptr && !EqualsIgnoringCase(name, "epoch")) {
    call.Reject(0, fmt::format("there is no part '{}'; the usual ones are year, quarter, month, "
                               "week, day, dow, doy, hour, minute, second and epoch",
                               name));
  }
  call.arguments().erase(call.arguments().begin());
  return part != nullptr ? PartOf(call, *part) : EpochSeconds(call);
}

Function Scaled(DataType type, int64_t factor) {
  const auto kernel = [factor](Frame& frame) {
    const Numbers<int64_t> values(frame.arguments[0]);
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
      return CheckedMultiply(values[row], factor, result);
    });
  };
  return {std::move(type), kernel, Always, kOverflowed};
}

// It goes both ways.
Function EpochMillis(CallSite& call) {
  if (call.family(0) == Family::kExact) {
    call.NeedInteger(0);
    return Scaled(MicroType(TypeId::kTimestamp), 1000);
  }
  NeedMicros(call, 0);
  const auto kernel = [](Frame& frame) {
    return EachNumber<int64_t>(frame, [micros = Numbers<int64_t>(frame.arguments[0])](size_t row) {
      return RoundDivided<int64_t>(micros[row], 1000);
    });
  };
  return {{TypeId::kInt64}, kernel, Always};
}

Function EpochMicros(CallSite& call) {
  NeedMicros(call, 0);
  return Scaled({TypeId::kInt64}, 1);
}

Function EpochNanos(CallSite& call) {
  return Scaled({TypeId::kInt64}, call.NeedTimestamp(0, true).unit == TimeUnit::kNano ? 1 : 1000);
}

Function ToTimestamp(CallSite& call) {
  call.NeedNumber(0);
  const auto kernel = [](Frame& frame) {
    const Numbers<double> seconds(frame.arguments[0]);
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& micros) {
      return RoundToInt64(seconds[row] * kMicrosPerSecond, micros);
    });
  };
  return {InstantType(), kernel, Always, kOverflowed};
}

// How many starts of a unit lie after the first time, up to the second. Weeks are whole ones.
Function Difference(CallSite& call) {
  const std::optional<Interval> unit = ParseIntervalUnit(call.ConstantText(0));
  if (!unit || (unit->months == 0 && unit->nanos < 1000))
    call.Reject(0, "this takes a unit from microsecond to millennium, such as 'day'");
  call.arguments().erase(call.arguments().begin());
  const bool are_times = call.family(0) == Family::kTime && call.family(1) == Family::kTime;
  for (const size_t i : {0, 1}) {
    if (are_times) call.Convert(i, MicroType(TypeId::kTime64));
    if (!are_times) call.NeedTimestamp(i);
  }
  const auto kernel = [months = unit->months,
                       micros = static_cast<int64_t>(unit->nanos / 1000)](Frame& frame) {
    const Numbers<int64_t> from(frame.arguments[0]);
    const Numbers<int64_t> to(frame.arguments[1]);
    const auto count = [&](int64_t time) {
      return months > 0 ? FloorDivided(MonthOfDay(DayOf(time)), months)
                        : FloorDivided(time, std::min(micros, kDay));
    };
    return TryEachNumber<int64_t>(frame, [&](size_t row, int64_t& result) {
      const bool fits = CheckedSubtract(count(to[row]), count(from[row]), result);
      if (micros > kDay) result /= 7;
      return fits;
    });
  };
  return {{TypeId::kInt64}, kernel, Always, kOverflowed};
}

constexpr LibraryEntry kTimePartsEntries[] = {
    {"date_part", 2, 2, DatePart},    {"datepart", 2, 2, DatePart},
    {"year", 1, 1, NamedPart},        {"isoyear", 1, 1, NamedPart},
    {"quarter", 1, 1, NamedPart},     {"month", 1, 1, NamedPart},
    {"week", 1, 1, NamedPart},        {"weekofyear", 1, 1, NamedPart},
    {"day", 1, 1, NamedPart},         {"dayofmonth", 1, 1, NamedPart},
    {"dayofyear", 1, 1, NamedPart},   {"dayofweek", 1, 1, NamedPart},
    {"weekday", 1, 1, NamedPart},     {"isodow", 1, 1, NamedPart},
    {"hour", 1, 1, NamedPart},        {"minute", 1, 1, NamedPart},
    {"second", 1, 1, NamedPart},      {"millisecond", 1, 1, NamedPart},
    {"microsecond", 1, 1, NamedPart}, {"epoch", 1, 1, EpochSeconds},
    {"epoch_ms", 1, 1, EpochMillis},  {"epoch_us", 1, 1, EpochMicros},
    {"epoch_ns", 1, 1, EpochNanos},   {"to_timestamp", 1, 1, ToTimestamp},
    {"date_diff", 3, 3, Difference},  {"datediff", 3, 3, Difference},
};

}  // namespace

std::span<const LibraryEntry> TimePartEntries() { return kTimePartsEntries; }

}  // namespace lakesift
