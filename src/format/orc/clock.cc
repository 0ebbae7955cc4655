#include "format/orc/clock.h"

#include <algorithm>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/calendar.h"

namespace lakesift::orc {
namespace {

int64_t FloorDivide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// Java names a zone of fixed offset as in "GMT+05:30".
std::optional<cctz::time_zone> FixedZone(std::string_view name) {
  if (name.size() != 9 || !name.starts_with("GMT") || name[6] != ':') return std::nullopt;
  const auto two_digits = [&](size_t at) { return (name[at] - '0') * 10 + name[at + 1] - '0'; };
  const std::chrono::minutes offset(two_digits(4) * 60 + two_digits(7));
  return cctz::fixed_time_zone(name[3] == '-' ? -offset : offset);
}

// cctz takes a name for a path, and a file must not choose what else gets opened.
bool IsZoneName(std::string_view name) {
  return name[0] >= 'A' && name[0] <= 'Z' && std::ranges::all_of(name, [](char c) {
           return IsNameCharacter(c) || c == '/' || c == '+' || c == '-';
         });
}

cctz::time_zone LoadZone(const std::string& name) {
  if (name.empty() || name == "UTC" || name == "GMT" || name == "Etc/UTC")
    return cctz::utc_time_zone();
  if (const auto fixed = FixedZone(name)) return *fixed;
  cctz::time_zone zone;
  if (!IsZoneName(name) || !cctz::load_time_zone(name, &zone)) {
    Fail(ErrorKind::kUnsupported,
         "the timestamps were written in the time zone '{}', which this system does not know; is "
         "tzdata installed?",
         Printable(name));
  }
  return zone;
}

}  // namespace

int64_t FromJulianDay(int64_t day) {
  if (day >= kFirstGregorianDay) return day;
  // In years that start on 1 March, the calendars differ only in the leap days between them.
  constexpr int64_t kJulianMarchOfYearZero = -719'470;
  const int64_t year = FloorDivide(4 * (day - kJulianMarchOfYearZero) + 3, 4 * 365 + 1);
  return day + 2 - FloorDivide(year, 100) + FloorDivide(year, 400);
}

int64_t FromJulianSecond(int64_t second) {
  const int64_t day = FloorDivide(second, kSecondsPerDay);
  return second + (FromJulianDay(day) - day) * kSecondsPerDay;
}

WriterClock::WriterClock(const std::string& zone_name)
    : zone_(LoadZone(zone_name)),
      is_utc_(zone_ == cctz::utc_time_zone()),
      epoch_(cctz::convert(cctz::civil_second(2015), zone_).time_since_epoch().count()) {}

int WriterClock::OffsetAt(int64_t instant) const {
  return zone_.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(instant))).offset;
}

int64_t WriterClock::ReadingAt(int64_t instant) {
  const int64_t day = FloorDivide(instant, kSecondsPerDay);
  SteadyDay& known = steady_days_[static_cast<uint64_t>(day) % steady_days_.size()];
  if (known.day != day) {
    const int offset = OffsetAt(day * kSecondsPerDay);
    if (offset != OffsetAt((day + 1) * kSecondsPerDay)) return instant + OffsetAt(instant);
    known = {day, offset};
  }
  return instant + known.offset;
}

}  // namespace lakesift::orc
