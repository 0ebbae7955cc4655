#pragma once

#include <cstdint>
#include <optional>

// The proleptic Gregorian calendar, over all the years that a timestamp can reach.
namespace lakesift {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kNanosPerDay = kSecondsPerDay * kNanosPerSecond;

struct CivilDate {
  int64_t year;
  unsigned month;
  unsigned day;
};

// Days count from 1970-01-01.
CivilDate DateFromDays(int64_t days);
// Nothing for a date that does not exist.
std::optional<int64_t> DaysFromDate(CivilDate date);

}  // namespace lakesift
