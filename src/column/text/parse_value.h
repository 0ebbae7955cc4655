#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/int256.h"
#include "column/calendar.h"
#include "lakesift/types.h"

// Values from text. Each returns nothing unless the whole text is such a value.
namespace lakesift {

// Where a number lies among whole numbers.
struct Floored {
  Int256 floor;            // Stops at plus or minus Int256::Huge().
  bool exact = true;       // The number is `floor` itself.
  bool rounds_up = false;  // The nearest whole number, halves away from zero, is floor + 1.
};

// A decimal number, with an optional exponent, times 10^scale.
std::optional<Floored> ParseScaled(std::string_view text, int scale);

// The fewest digits after the point that write a number exactly. Requires a valid number.
int ScaleOf(std::string_view number);

// Rounded once, to the width of `id`. Accepts "inf" and "nan".
std::optional<double> ParseFloat(std::string_view text, TypeId id);

std::optional<bool> ParseBool(std::string_view text);

// "2025-03-01", then optionally a space or "T", a time, and "Z" or an offset. Gives nanoseconds
// since 1970 in UTC; a time without an offset is in UTC.
std::optional<Int128> ParseInstant(std::string_view text);

// "12:30", "12:30:05" or "12:30:05.25", as nanoseconds since midnight.
std::optional<int64_t> ParseTimeOfDay(std::string_view text);

// Months have no fixed length, so they are counted apart.
struct Interval {
  int64_t months = 0;
  Int128 nanos = 0;
};

// One of a unit such as "hour", "mins" or "y".
std::optional<Interval> ParseIntervalUnit(std::string_view unit);
// "90 minutes", "1.5h", "1 year 2 days ago" or "1 day 02:00:00".
std::optional<Interval> ParseInterval(std::string_view text);
// The nanoseconds of an interval that has no months.
std::optional<Int128> ParseDuration(std::string_view text);

std::optional<std::string> ParseHex(std::string_view digits);
// The 16 bytes of "123e4567-e89b-12d3-a456-426614174000".
std::optional<std::string> ParseUuid(std::string_view text);

// A Timestamp or a Duration.
template <typename T>
T FromNanos(Int128 nanos) {
  return {static_cast<int64_t>(nanos / kNanosPerSecond),
          static_cast<int64_t>(nanos % kNanosPerSecond)};
}

}  // namespace lakesift
