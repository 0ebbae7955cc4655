#include "column/time_zone.h"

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
  return instant + Int256(OffsetAtInstant(SecondsOf(instant))).Times(kNanosPerSecond);
}

int64_t TimeZone::OffsetAtInstant(int64_t instant) const {
  return zone_.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(instant))).offset;
}

int64_t TimeZone::OffsetAtReading(int64_t reading) const {
  const cctz::time_zone::civil_lookup found = zone_.lookup(cctz::civil_second() + reading);
  return reading - std::max(found.pre, found.post).time_since_epoch().count();
}

Int256 TimeZone::Instant(const Int256& reading) const {
  const int64_t seconds = SecondsOf(reading);
  const int64_t instant =
      zone_.lookup(cctz::civil_second() + seconds).pre.time_since_epoch().count();
  return reading + (Int256(instant) - seconds).Times(kNanosPerSecond);
}

}  // namespace lakesift
