#include "column/calendar.h"

#include <chrono>

namespace lakesift {
namespace {

// The calendar repeats every 400 years, which brings any date into std::chrono's range.
constexpr int64_t kYearsPerCycle = 400;
constexpr int64_t kDaysPerCycle = 146'097;

}  // namespace

CivilDate DateFromDays(int64_t days) {
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(days % kDaysPerCycle))};
  return {static_cast<int>(date.year()) + days / kDaysPerCycle * kYearsPerCycle,
          static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day())};
}

std::optional<int64_t> DaysFromDate(CivilDate date) {
  if (date.month > 12 || date.day > 31) return std::nullopt;
  const std::chrono::year_month_day within_cycle{
      std::chrono::year(static_cast<int>(date.year % kYearsPerCycle)),
      std::chrono::month(date.month), std::chrono::day(date.day)};
  if (!within_cycle.ok()) return std::nullopt;
  return std::chrono::sys_days{within_cycle}.time_since_epoch().count() +
         date.year / kYearsPerCycle * kDaysPerCycle;
}

}  // namespace lakesift
