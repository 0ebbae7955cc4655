#pragma once

#include <cctz/time_zone.h>

#include <optional>

#include "base/int256.h"

namespace lakesift {

// From the system, or else from the host. Requires a name that may be taken for a relative path.
std::optional<cctz::time_zone> FindZone(const std::string& name);

// Between instants and wall-clock readings, both in nanoseconds.
class TimeZone {
 public:
  // Throws for a name that is not known.
  explicit TimeZone(const std::string& name);

  bool is_utc() const { return zone_ == cctz::utc_time_zone(); }
  Int256 Reading(const Int256& instant) const;
  // As in Java, a reading that is skipped or repeated takes the offset from before the change.
  Int256 Instant(const Int256& reading) const;

  // How far ahead of UTC the zone's clocks are. All of these count in seconds.
  int64_t OffsetAtInstant(int64_t instant) const;
  // As in SQL, a reading that is repeated takes the offset from after the change.
  int64_t OffsetAtReading(int64_t reading) const;

 private:
  cctz::time_zone zone_;
};

}  // namespace lakesift
