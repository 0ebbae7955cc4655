#include "format/java_time.h"

#include <algorithm>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/runtime/fork_lock.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/calendar.h"
#include "column/numbers.h"
#include "column/time_zone.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

// Java names a zone of fixed offset as in "GMT+05:30", "UTC+05:30" or "+05:30".
std::optional<cctz::time_zone> FixedZone(std::string_view name) {
  if (name.starts_with("GMT") || name.starts_with("UTC")) name.remove_prefix(3);
  if (name.size() != 6 || (name[0] != '+' && name[0] != '-') || name[3] != ':') return std::nullopt;
  const auto two_digits = [&](size_t at) { return (name[at] - '0') * 10 + name[at + 1] - '0'; };
  const std::chrono::minutes offset(two_digits(1) * 60 + two_digits(4));
  return cctz::fixed_time_zone(name[0] == '-' ? -offset : offset);
}

// Java's ZoneId.SHORT_IDS, which the time zone database does not have.
std::string WithoutShortId(const std::string& name) {
  static constexpr std::pair<std::string_view, const char*> kShortIds[] = {
      {"ACT", "Australia/Darwin"},
      {"AET", "Australia/Sydney"},
      {"AGT", "America/Argentina/Buenos_Aires"},
      {"ART", "Africa/Cairo"},
      {"AST", "America/Anchorage"},
      {"BET", "America/Sao_Paulo"},
      {"BST", "Asia/Dhaka"},
      {"CAT", "Africa/Harare"},
      {"CNT", "America/St_Johns"},
      {"CST", "America/Chicago"},
      {"CTT", "Asia/Shanghai"},
      {"EAT", "Africa/Addis_Ababa"},
      {"ECT", "Europe/Paris"},
      {"EST", "-05:00"},
      {"HST", "-10:00"},
      {"IET", "America/Indiana/Indianapolis"},
      {"IST", "Asia/Kolkata"},
      {"JST", "Asia/Tokyo"},
      {"MIT", "Pacific/Apia"},
      {"MST", "-07:00"},
      {"NET", "Asia/Yerevan"},
      {"NST", "Pacific/Auckland"},
      {"PLT", "Asia/Karachi"},
      {"PNT", "America/Phoenix"},
      {"PRT", "America/Puerto_Rico"},
      {"PST", "America/Los_Angeles"},
      {"SST", "Pacific/Guadalcanal"},
      {"VST", "Asia/Ho_Chi_Minh"}};
  for (const auto& [id, zone] : kShortIds) {
    if (name == id) return zone;
  }
  return name;
}

// cctz takes a name for a path, and a file must not choose what else gets opened.
bool IsZoneName(std::string_view name) {
  return name[0] >= 'A' && name[0] <= 'Z' && std::ranges::all_of(name, [](char c) {
           return IsNameCharacter(c) || c == '/' || c == '+' || c == '-';
         });
}

cctz::time_zone LoadZone(const std::string& name) {
  {
    const auto no_fork = HoldOffFork();
    if (name.empty() || name == "UTC" || name == "GMT" || name == "Etc/UTC" || name == "Z")
      return cctz::utc_time_zone();
    if (const auto fixed = FixedZone(name)) return *fixed;
  }
  const std::optional<cctz::time_zone> zone = IsZoneName(name) ? FindZone(name) : std::nullopt;
  if (!zone) {
    Fail(ErrorKind::kUnsupported,
         "the timestamps were written in the time zone '{}', which this system does not know; is "
         "tzdata installed, and for an old name tzdata-legacy?",
         Printable(name));
  }
  return *zone;
}

}  // namespace

int64_t FromJulianDay(int64_t day) {
  if (day >= kFirstGregorianDay) return day;
  // In years that start on 1 March, the calendars differ only in the leap days between them.
  constexpr int64_t kJulianMarchOfYearZero = -719'470;
  const int64_t year = FloorDivided<int64_t>(4 * (day - kJulianMarchOfYearZero) + 3, 4 * 365 + 1);
  return day + 2 - FloorDivided<int64_t>(year, 100) + FloorDivided<int64_t>(year, 400);
}

int64_t FromJulianSecond(int64_t second) {
  const int64_t day = FloorDivided<int64_t>(second, kSecondsPerDay);
  return second + (FromJulianDay(day) - day) * kSecondsPerDay;
}

WriterClock::WriterClock(const std::string& zone_name, bool is_javas)
    : zone_(LoadZone(WithoutShortId(zone_name))),
      is_utc_(zone_ == cctz::utc_time_zone()),
      epoch_(cctz::convert(cctz::civil_second(2015), zone_).time_since_epoch().count()) {
  // It is the standard offset of today's rules: that of a winter to come, north or south.
  constexpr int64_t kJanuary2037 = 24'486 * kSecondsPerDay;
  constexpr int64_t kHalfYear = 181 * kSecondsPerDay;
  if (is_javas)
    offset_before_1900_ = std::min(OffsetAt(kJanuary2037), OffsetAt(kJanuary2037 + kHalfYear));
}

int WriterClock::OffsetAt(int64_t instant) const {
  return zone_.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(instant))).offset;
}

int64_t WriterClock::ReadingAt(int64_t instant) {
  const int64_t day = FloorDivided<int64_t>(instant, kSecondsPerDay);
  if (day < kFirstZonedDay && offset_before_1900_) return instant + *offset_before_1900_;
  SteadyDay& known = steady_days_[static_cast<uint64_t>(day) % steady_days_.size()];
  if (known.day != day) {
    const int offset = OffsetAt(day * kSecondsPerDay);
    if (offset != OffsetAt((day + 1) * kSecondsPerDay)) return instant + OffsetAt(instant);
    known = {day, offset};
  }
  return instant + known.offset;
}

int64_t WriterClock::InstantOf(int64_t reading) const {
  return zone_.lookup(cctz::civil_second() + reading).pre.time_since_epoch().count();
}

LegacyCalendar LegacyCalendar::TakeFrom(Metadata& metadata) {
  const auto find = [&](std::string_view key) {
    return std::ranges::find(metadata, key, &Metadata::value_type::first);
  };
  const auto take_if = [&](std::string_view key, const auto& is_legacy) {
    const auto entry = find(key);
    if (entry == metadata.end() || !is_legacy(entry->second)) return false;
    metadata.erase(entry);
    return true;
  };
  const auto is_there = [](const std::string&) { return true; };
  const auto is_false = [](const std::string& value) { return value == "false"; };
  LegacyCalendar calendar;
  calendar.has_dates =
      take_if("writer.date.proleptic", is_false) || take_if("writer.proleptic", is_false);
  constexpr std::string_view kSparkVersion = "org.apache.spark.version";
  if (find(kSparkVersion) == metadata.end()) return calendar;

  // Spark itself compares versions as text.
  const std::string version = find(kSparkVersion)->second;
  calendar.has_timestamps =
      take_if("org.apache.spark.legacyDateTime", is_there) || version < "3.0.0";
  calendar.has_dates |= calendar.has_timestamps;
  calendar.has_int96 = take_if("org.apache.spark.legacyINT96", is_there) || version < "3.1.0";
  if (version < "3.1.0") take_if(kSparkVersion, is_there);
  if (const auto zone = find("org.apache.spark.timeZone"); zone != metadata.end())
    calendar.zone = zone->second;
  return calendar;
}

bool LegacyCalendar::Covers(const DataType& type, bool is_int96) const {
  if (type.id != TypeId::kTimestamp) return type.id == TypeId::kDate32 && has_dates;
  // Timestamps without a zone came to Spark after the change of calendar.
  return is_int96 ? has_int96 : has_timestamps && !type.timezone.empty();
}

void LegacyCalendar::Rebase(const DataType& type, uint8_t* values, size_t count) const {
  if (type.id == TypeId::kDate32) {
    for (uint8_t* value = values; value < values + 4 * count; value += 4)
      Store(value, static_cast<int32_t>(FromJulianDay(Load<int32_t>(value))));
    return;
  }
  const auto per_second = static_cast<int64_t>(kNanosPerSecond / NanosPerTick(type));
  std::optional<WriterClock> clock;
  for (uint8_t* value = values; value < values + 8 * count; value += 8) {
    auto ticks = Load<int64_t>(value);
    if (ticks >= kFirstZonedDay * kSecondsPerDay * per_second) continue;
    if (!clock) clock.emplace(zone, true);
    const int64_t second = FloorDivided<int64_t>(ticks, per_second);
    const int64_t shift = clock->InstantOf(FromJulianSecond(clock->ReadingAt(second))) - second;
    if (__builtin_add_overflow(ticks, shift * per_second, &ticks))
      FailBadData("a timestamp of Java's old calendar does not fit {}", type.ToString());
    Store(value, ticks);
  }
}

}  // namespace lakesift
