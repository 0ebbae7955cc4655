#pragma once

#include <cctz/time_zone.h>

#include <array>
#include <cstdint>
#include <string>

// Turns the writer's way of counting time into Arrow's.
namespace lakesift::orc {

// 1582-10-15, from which the two calendars agree.
inline constexpr int64_t kFirstGregorianDay = -141'427;

// The proleptic Gregorian day that has the year, month and day of month that `day` has in the
// Julian calendar. A 29 February that it lacks becomes 1 March. Later days stay as they are.
int64_t FromJulianDay(int64_t day);
int64_t FromJulianSecond(int64_t second);

// The clock on the wall where a stripe was written. Use from one thread at a time.
class WriterClock {
 public:
  // An empty name means UTC. Throws if the system does not know the zone.
  explicit WriterClock(const std::string& zone_name);

  // The instant that stored seconds count from: the start of 2015 on this clock.
  int64_t epoch() const { return epoch_; }
  bool is_utc() const { return is_utc_; }
  // What the clock read at an instant, both in seconds since 1970.
  int64_t ReadingAt(int64_t instant);

 private:
  // A day in which the clock did not change.
  struct SteadyDay {
    int64_t day = INT64_MIN;
    int offset = 0;
  };

  int OffsetAt(int64_t instant) const;

  cctz::time_zone zone_;
  bool is_utc_;
  int64_t epoch_;
  std::array<SteadyDay, 512> steady_days_{};
};

}  // namespace lakesift::orc
