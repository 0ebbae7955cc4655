#include "table/time_zone.h"

#include "base/fail.h"
#include "base/runtime/fork_lock.h"
#include "column/calendar.h"

namespace lakesift {
namespace {

int64_t SecondsOf(Int256 nanos) {
  nanos.FloorDivide(kNanosPerSecond);
  return nanos.ToInt64();
}

}  // namespace

TimeZone::TimeZone(const std::string& name) {
  const auto no_fork = HoldOffFork();
  if (name.starts_with('/') || name.find("..") != std::string::npos ||
      !cctz::load_time_zone(name, &zone_))
    Fail(ErrorKind::kInvalidArgument,
         "the time zone '{}' is not known; it takes a name such as Europe/Paris", name);
}

Int256 TimeZone::Reading(const Int256& instant) const {
  const cctz::time_point<cctz::seconds> point(cctz::seconds(SecondsOf(instant)));
  return instant + Int256(zone_.lookup(point).offset).Times(kNanosPerSecond);
}

Int256 TimeZone::Instant(const Int256& reading) const {
  const int64_t seconds = SecondsOf(reading);
  const int64_t instant =
      zone_.lookup(cctz::civil_second() + seconds).pre.time_since_epoch().count();
  return reading + (Int256(instant) - seconds).Times(kNanosPerSecond);
}

}  // namespace lakesift
