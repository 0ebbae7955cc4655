#pragma once

#include "column/calendar.h"
#include "column/numbers.h"

// The calendar of timestamps in microseconds, which is what most functions of time convert to.
namespace lakesift {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

inline DataType MicroType(TypeId id) { return {id, TimeUnit::kMicro}; }
inline DataType InstantType() {
  return {.id = TypeId::kTimestamp, .unit = TimeUnit::kMicro, .timezone = "UTC"};
}

constexpr int64_t DayOf(int64_t micros) { return FloorDivided(micros, kMicrosPerDay); }

// Months count from January of the year 0.
inline int64_t MonthOfDay(int64_t day) {
  const CivilDate date = DateFromDays(day);
  return date.year * 12 + date.month - 1;
}
inline int64_t FirstDayOfMonth(int64_t month) {
  return DaysFromDate({FloorDivided<int64_t>(month, 12),
                       static_cast<unsigned>(FloorRemainder<int64_t>(month, 12) + 1), 1})
      .value_or(0);
}

// From 0, which is Monday.
constexpr int64_t WeekdayOf(int64_t day) { return FloorRemainder<int64_t>(day + 3, 7); }
// From 0.
inline int64_t DayOfYear(int64_t day) { return day - FirstDayOfMonth(DateFromDays(day).year * 12); }
// An ISO week belongs to the year of its Thursday.
inline int64_t IsoYearOf(int64_t day) { return DateFromDays(day - WeekdayOf(day) + 3).year; }
inline int64_t IsoWeekOf(int64_t day) { return DayOfYear(day - WeekdayOf(day) + 3) / 7 + 1; }

}  // namespace lakesift
