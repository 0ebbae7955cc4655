#include "column/text/parse_value.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "column/calendar.h"
#include "column/scalar.h"
#include "lakesift/options.h"

namespace lakesift {
namespace {

// Consumes text from the front.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  template <typename Test>
  std::string_view TakeWhile(const Test& test, size_t most = SIZE_MAX) {
    size_t size = 0;
    while (size < std::min(most, rest_.size()) && test(rest_[size])) ++size;
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  // Whether the sign is a minus.
  bool TakeSign() { return !Take('+') && Take('-'); }

  std::optional<int64_t> TakeNumber(size_t fewest_digits, size_t most_digits) {
    const std::string_view digits = TakeWhile(IsDigit, most_digits);
    if (digits.size() < fewest_digits) return std::nullopt;
    int64_t number = 0;
    for (const char digit : digits) number = number * 10 + (digit - '0');
    return number;
  }

 private:
  std::string_view rest_;
};

// digits * 10^exponent, with no zero at either end of the digits.
struct DecimalParts {
  bool negative = false;
  std::string digits;
  int64_t exponent = 0;
};

std::optional<DecimalParts> SplitDecimal(std::string_view text) {
  Scanner in(text);
  DecimalParts parts{in.TakeSign(), {}};
  parts.digits = in.TakeWhile(IsDigit);
  const std::string_view fraction = in.Take('.') ? in.TakeWhile(IsDigit) : "";
  parts.digits += fraction;
  if (parts.digits.empty()) return std::nullopt;
  if (in.Take('e') || in.Take('E')) {
    const bool negative = in.TakeSign();
    const auto exponent = in.TakeNumber(1, 9);
    if (!exponent) return std::nullopt;
    parts.exponent = negative ? -*exponent : *exponent;
  }
  if (!in.done()) return std::nullopt;
  parts.exponent -= static_cast<int64_t>(fraction.size());
  for (; parts.digits.ends_with('0'); parts.digits.pop_back()) ++parts.exponent;
  parts.digits.erase(0, parts.digits.find_first_not_of('0'));
  if (parts.digits.empty()) parts.exponent = 0;
  return parts;
}

// Hours, minutes, and optionally seconds and a fraction.
std::optional<Int128> TakeClock(Scanner& in, size_t hour_digits) {
  const auto hours = in.TakeNumber(1, hour_digits);
  const auto minutes = in.Take(':') ? in.TakeNumber(2, 2) : std::nullopt;
  const auto seconds = in.Take(':') ? in.TakeNumber(2, 2) : 0;
  if (!hours || !minutes || !seconds || *minutes > 59 || *seconds > 59) return std::nullopt;
  Int128 nanos = (Int128{*hours} * 3600 + *minutes * 60 + *seconds) * kNanosPerSecond;
  if (in.Take('.')) {
    const std::string_view fraction = in.TakeWhile(IsDigit, 9);
    if (fraction.empty()) return std::nullopt;
    nanos += Int128{*Scanner(fraction).TakeNumber(1, 9)} *
             PowerOfTen(9 - static_cast<int>(fraction.size()));
    in.TakeWhile([](char c) { return c == '0'; });
  }
  return nanos;
}

// Seconds ahead of UTC.
std::optional<int64_t> TakeUtcOffset(Scanner& in) {
  in.Take(' ');
  if (in.done() || in.Take('Z') || in.Take('z') || (in.Take('U') && in.Take('T') && in.Take('C')))
    return 0;
  const bool behind = in.Take('-');
  const auto hours = behind || in.Take('+') ? in.TakeNumber(2, 2) : std::nullopt;
  const auto minutes = in.Take(':') || !in.done() ? in.TakeNumber(2, 2) : 0;
  if (!hours || !minutes || *hours > 23 || *minutes > 59) return std::nullopt;
  return (behind ? -60 : 60) * (*hours * 60 + *minutes);
}

// A number and its unit. A fraction of a month is so many thirtieths of it, as days.
std::optional<Interval> TakeQuantity(Scanner& in) {
  const std::string_view number = in.TakeWhile([](char c) { return IsDigit(c) || c == '.'; }, 22);
  in.TakeWhile(IsSpace);
  const auto unit =
      ParseIntervalUnit(in.TakeWhile([](char c) { return IsNameCharacter(c) && !IsDigit(c); }));
  const auto billionths = ParseScaled(number, 9);
  if (!unit || !billionths || billionths->floor >= Int256(1).TimesPowerOfTen(21))
    return std::nullopt;
  const Int128 count = billionths->floor.ToInt128();
  const Int128 months = count * unit->months;
  return Interval{
      static_cast<int64_t>(months / kNanosPerSecond),
      count * unit->nanos / kNanosPerSecond + months % kNanosPerSecond * 30 * kSecondsPerDay};
}

template <typename T>
std::optional<double> ParseAs(std::string_view text) {
  T value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::optional<Floored> ParseScaled(std::string_view text, int scale) {
  const auto parts = SplitDecimal(text);
  if (!parts) return std::nullopt;
  const int64_t shift = parts->exponent + scale;
  const auto size = static_cast<int64_t>(parts->digits.size());
  const int64_t whole_digits = std::min(size, size + shift);
  Int256 magnitude;
  for (int64_t i = 0; i < whole_digits; i += 18) {
    const int64_t step = std::min<int64_t>(18, whole_digits - i);
    const int64_t group = *Scanner(std::string_view{parts->digits}.substr(i)).TakeNumber(1, step);
    magnitude = std::min(magnitude.TimesPowerOfTen(step) + group, Int256::Huge());
  }
  magnitude = magnitude.TimesPowerOfTen(shift);
  if (size == 0 || shift >= 0) return Floored{parts->negative ? -magnitude : magnitude};
  const bool half_or_more = whole_digits >= 0 && parts->digits[whole_digits] >= '5';
  if (parts->negative) return Floored{-magnitude - 1, false, !half_or_more};
  return Floored{magnitude, false, half_or_more};
}

int ScaleOf(std::string_view number) {
  return static_cast<int>(std::max<int64_t>(0, -SplitDecimal(number).value().exponent));
}

std::optional<double> ParseFloat(std::string_view text, TypeId id) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto value = id == TypeId::kFloat32 ? ParseAs<float>(text) : ParseAs<double>(text);
  return value ? std::optional(RoundToWidth(*value, id)) : std::nullopt;
}

std::optional<bool> ParseBool(std::string_view text) {
  for (const char* word : {"true", "t", "yes", "1"}) {
    if (EqualsIgnoringCase(text, word)) return true;
  }
  for (const char* word : {"false", "f", "no", "0"}) {
    if (EqualsIgnoringCase(text, word)) return false;
  }
  return std::nullopt;
}

std::optional<Int128> ParseInstant(std::string_view text) {
  Scanner in(text);
  const bool before_year_zero = in.Take('-');
  const auto year = in.TakeNumber(4, 12);
  const auto month = in.Take('-') ? in.TakeNumber(1, 2) : std::nullopt;
  const auto day = in.Take('-') ? in.TakeNumber(1, 2) : std::nullopt;
  if (!year || !month || !day) return std::nullopt;
  const auto days = DaysFromDate({before_year_zero ? -*year : *year, static_cast<unsigned>(*month),
                                  static_cast<unsigned>(*day)});
  if (!days) return std::nullopt;
  const Int128 midnight = Int128{*days} * kNanosPerDay;
  if (in.done()) return midnight;
  const auto clock = in.Take(' ') || in.Take('T') ? TakeClock(in, 2) : std::nullopt;
  const auto offset = TakeUtcOffset(in);
  if (!clock || *clock >= kNanosPerDay || !offset || !in.done()) return std::nullopt;
  return midnight + *clock - Int128{*offset} * kNanosPerSecond;
}

std::optional<int64_t> ParseTimeOfDay(std::string_view text) {
  Scanner in(text);
  const auto clock = TakeClock(in, 2);
  if (!clock || *clock >= kNanosPerDay || !in.done()) return std::nullopt;
  return static_cast<int64_t>(*clock);
}

std::optional<Interval> ParseIntervalUnit(std::string_view unit) {
  static constexpr std::pair<std::string_view, Interval> kUnits[] = {
      {" nanosecond nsec ns ", {0, 1}},
      {" microsecond usecond usec us ", {0, 1000}},
      {" millisecond msecond msec ms ", {0, 1'000'000}},
      {" second sec s ", {0, kNanosPerSecond}},
      {" minute min m ", {0, Int128{60} * kNanosPerSecond}},
      {" hour hr h ", {0, Int128{3600} * kNanosPerSecond}},
      {" day d ", {0, kNanosPerDay}},
      {" week w ", {0, Int128{7} * kNanosPerDay}},
      {" month mon ", {1}},
      {" quarter ", {3}},
      {" year yr y ", {12}},
      {" decade ", {120}},
      {" century centuries ", {1200}},
      {" millennium millennia ", {12'000}}};
  std::string word = " " + AsciiLowered(unit) + " ";
  if (!std::ranges::all_of(unit, IsNameCharacter)) return std::nullopt;
  for (const bool as_plural : {false, true}) {
    if (as_plural && word.ends_with("s ")) word.erase(word.size() - 2, 1);
    for (const auto& [names, one] : kUnits) {
      if (names.find(word) != std::string_view::npos) return one;
    }
  }
  return std::nullopt;
}

std::optional<Interval> ParseInterval(std::string_view text) {
  constexpr size_t kMostParts = 16;
  const bool is_past = text.size() > 4 && EqualsIgnoringCase(text.substr(text.size() - 4), " ago");
  Scanner in(is_past ? text.substr(0, text.size() - 4) : text);
  Interval total;
  for (size_t parts = 0; parts == 0 || !in.done(); ++parts) {
    const int sign = in.TakeSign() != is_past ? -1 : 1;
    Scanner ahead = in;
    const std::optional<Int128> clock = TakeClock(ahead, 15);
    if (clock) in = ahead;
    const std::optional<Interval> part = clock ? Interval{0, *clock} : TakeQuantity(in);
    if (!part || parts == kMostParts) return std::nullopt;
    total = {total.months + sign * part->months, total.nanos + sign * part->nanos};
    in.TakeWhile(IsSpace);
  }
  return total;
}

std::optional<Int128> ParseDuration(std::string_view text) {
  const std::optional<Interval> interval = ParseInterval(text);
  return interval && interval->months == 0 ? std::optional(interval->nanos) : std::nullopt;
}

uint64_t ParseByteSize(std::string_view text) {
  Scanner in(Trim(text));
  const auto amount =
      ParseFloat(in.TakeWhile([](char c) { return IsDigit(c) || c == '.'; }), TypeId::kFloat64);
  in.TakeWhile(IsSpace);
  const std::string_view unit = in.TakeWhile([](char) { return true; });
  for (size_t power = 0; amount && power <= 4; ++power) {
    const std::string prefix = power == 0 ? "" : std::string(1, " kmgt"[power]);
    const bool is_binary = power > 0 && EqualsIgnoringCase(unit, prefix + "ib");
    if (!is_binary && !EqualsIgnoringCase(unit, prefix) && !EqualsIgnoringCase(unit, prefix + "b"))
      continue;
    const double bytes = *amount * std::pow(is_binary ? 1024 : 1000, power);
    if (bytes >= 1 && bytes < 1e18) return static_cast<uint64_t>(bytes);
  }
  Fail(ErrorKind::kInvalidArgument, "'{}' is not a size; write it as 512MB or 2GiB", text);
}

std::optional<std::string> ParseHex(std::string_view digits) {
  if (digits.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* pair = digits.data(); pair < digits.data() + digits.size(); pair += 2) {
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> ParseUuid(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  return digits.size() == 32 ? ParseHex(digits) : std::nullopt;
}

}  // namespace lakesift
