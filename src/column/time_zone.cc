#include "column/time_zone.h"

#include "base/fail.h"
#include "base/runtime/fork_lock.h"
#include "base/runtime/host.h"
#include "column/calendar.h"

namespace lakesift {
namespace {

int64_t SecondsOf(Int256 nanos) {
  nanos.FloorDivide(kNanosPerSecond);
  return nanos.ToInt64();
}

}  // namespace

std::optional<cctz::time_zone> FindZone(const std::string& name) {
  const auto no_fork = HoldOffFork();
  const std::string& own = Host::Get().zone_folder;
  cctz::time_zone zone;
  const bool is_found = cctz::load_time_zone(name, &zone) ||
                        (!own.empty() && cctz::load_time_zone(own + name, &zone));
  return is_found ? std::optional(zone) : std::nullopt;
}

TimeZone::TimeZone(const std::string& name) {
  const bool is_path = name.starts_with('/') || name.find("..") != std::string::npos;
  const std::optional<cctz::time_zone> zone = is_path ? std::nullopt : FindZone(name);
  if (!zone)
    Fail(ErrorKind::kInvalidArgument,
         "the time zone '{}' is not known; it takes a name such as Europe/Paris", name);
  zone_ = *zone;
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
