#include "expr/library/time_format.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/int256.h"
#include "base/text.h"
#include "column/text/number_text.h"
#include "expr/library/time_units.h"

namespace lakesift {
namespace {

constexpr std::string_view kMonths[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
constexpr std::string_view kWeekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                          "Friday", "Saturday", "Sunday"};
constexpr std::string_view kHalves[] = {"AM", "PM"};
constexpr std::string_view kZones[] = {"UTC", "GMT"};

constexpr std::string_view kParsed = "aAbBdfgHIjmMnpSyYzZ";
constexpr std::string_view kOnlyWritten = "GuUVwW";

std::string_view PatternOf(char specifier) {
  switch (specifier) {
    case 'c': return "%Y-%m-%d %H:%M:%S";
    case 'F':
    case 'x': return "%Y-%m-%d";
    case 'T':
    case 'X': return "%H:%M:%S";
    case 'h': return "%b";
    default: return "";
  }
}

// Of a specifier that is a number.
int DigitsOf(char specifier) {
  switch (specifier) {
    case 'u':
    case 'w': return 1;
    case 'g':
    case 'j': return 3;
    case 'G':
    case 'Y': return 4;
    case 'f': return 6;
    case 'n': return 9;
    default: return 2;
  }
}

struct Moment {
  int64_t day;
  CivilDate date;
  int64_t clock;  // In microseconds.
  int64_t nanos;

  int64_t NumberOf(char specifier) const {
    switch (specifier) {
      case 'Y': return date.year;
      case 'y': return std::abs(date.year) % 100;
      case 'm': return date.month;
      case 'd': return date.day;
      case 'j': return DayOfYear(day) + 1;
      case 'G': return IsoYearOf(day);
      case 'V': return IsoWeekOf(day);
      case 'U': return (DayOfYear(day) + 7 - WeekdayOf(day + 1)) / 7;
      case 'W': return (DayOfYear(day) + 7 - WeekdayOf(day)) / 7;
      case 'u': return WeekdayOf(day) + 1;
      case 'w': return WeekdayOf(day + 1);
      case 'H': return clock / kMicrosPerHour;
      case 'I': return (clock / kMicrosPerHour + 11) % 12 + 1;
      case 'M': return clock / kMicrosPerMinute % 60;
      case 'S': return clock / kMicrosPerSecond % 60;
      case 'g': return clock / 1000 % 1000;
      case 'f': return clock % kMicrosPerSecond;
      default: return clock % kMicrosPerSecond * 1000 + nanos;
    }
  }
};

// Takes the pieces of a text, and then tells its time.
class Reading {
 public:
  explicit Reading(std::string_view text) : rest_(Trim(text)) {}

  bool TakeLiteral(char letter) {
    if (!IsSpace(letter)) return Take(letter);
    const size_t spaces = std::ranges::find_if_not(rest_, IsSpace) - rest_.begin();
    rest_.remove_prefix(spaces);
    return std::exchange(after_space_, true) || spaces > 0 || rest_.empty();
  }

  bool TakeField(char specifier) {
    after_space_ = false;
    int64_t unused = 0;
    switch (specifier) {
      case 'a':
      case 'A': return TakeName(kWeekdays, specifier == 'a', unused);
      case 'b':
      case 'B': return TakeName(kMonths, specifier == 'b', month_);
      case 'p': return TakeName(kHalves, false, half_);
      case 'Z': return TakeName(kZones, false, unused);
      case 'z': return TakeOffset();
      case 'Y': return TakeNumber(4, 0, 9999, year_);
      case 'y':
        if (!TakeNumber(2, 0, 99, year_)) return false;
        year_ += year_ < 69 ? 2000 : 1900;
        return true;
      case 'm': return TakeNumber(2, 1, 12, month_);
      case 'd': return TakeNumber(2, 1, 31, day_);
      case 'j': return TakeNumber(3, 1, 366, day_of_year_);
      case 'H': return TakeNumber(2, 0, 23, hour_);
      case 'I': return TakeNumber(2, 1, 12, hour_);
      case 'M': return TakeNumber(2, 0, 59, minute_);
      case 'S': return TakeNumber(2, 0, 59, second_);
      default: return TakeFraction(DigitsOf(specifier));
    }
  }

  std::optional<Int128> Finish() const {
    std::optional<int64_t> day =
        DaysFromDate({year_, static_cast<unsigned>(month_), static_cast<unsigned>(day_)});
    if (day_of_year_ > 0) day = FirstDayOfMonth(year_ * 12) + day_of_year_ - 1;
    if (!rest_.empty() || !day || DateFromDays(*day).year != year_ || (half_ > 0 && hour_ > 12))
      return std::nullopt;
    const int64_t hour = half_ > 0 ? hour_ % 12 + 12 * (half_ - 1) : hour_;
    const int64_t seconds = *day * kSecondsPerDay + hour * 3600 + minute_ * 60 + second_ - offset_;
    return Int128{seconds} * kNanosPerSecond + nanos_;
  }

 private:
  bool Take(char letter) {
    after_space_ = false;
    const bool is_there = rest_.starts_with(letter);
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }

  bool TakeNumber(size_t most_digits, int64_t least, int64_t most, int64_t& number) {
    size_t digits = 0;
    for (number = 0; digits < std::min(most_digits, rest_.size()) && IsDigit(rest_[digits]);
         ++digits)
      number = number * 10 + (rest_[digits] - '0');
    rest_.remove_prefix(digits);
    return digits > 0 && number >= least && number <= most;
  }

  bool TakeFraction(int most_digits) {
    const size_t before = rest_.size();
    if (!TakeNumber(most_digits, 0, INT64_MAX, nanos_)) return false;
    nanos_ *= static_cast<int64_t>(PowerOfTen(9 - static_cast<int>(before - rest_.size())));
    return true;
  }

  // Names are numbered from 1.
  bool TakeName(std::span<const std::string_view> names, bool is_short, int64_t& number) {
    for (number = 1; number <= std::ssize(names); ++number) {
      const std::string_view name = names[number - 1].substr(0, is_short ? 3 : SIZE_MAX);
      if (!EqualsIgnoringCase(rest_.substr(0, name.size()), name)) continue;
      rest_.remove_prefix(name.size());
      return true;
    }
    return false;
  }

  bool TakeOffset() {
    if (Take('Z')) return true;
    const bool is_behind = Take('-');
    int64_t hours = 0;
    int64_t minutes = 0;
    if ((!is_behind && !Take('+')) || !TakeNumber(2, 0, 23, hours)) return false;
    const bool has_minutes = Take(':') || (!rest_.empty() && IsDigit(rest_[0]));
    if (has_minutes && !TakeNumber(2, 0, 59, minutes)) return false;
    offset_ = (is_behind ? -60 : 60) * (hours * 60 + minutes);
    return true;
  }

  std::string_view rest_;
  bool after_space_ = true;
  int64_t year_ = 1900;
  int64_t month_ = 1;
  int64_t day_ = 1;
  int64_t day_of_year_ = 0;
  int64_t half_ = 0;
  int64_t hour_ = 0;
  int64_t minute_ = 0;
  int64_t second_ = 0;
  int64_t nanos_ = 0;
  int64_t offset_ = 0;
};

}  // namespace

TimeFormat::TimeFormat(std::string_view pattern, bool parses) { Add(pattern, parses); }

void TimeFormat::Add(std::string_view pattern, bool parses) {
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '%' || pattern.substr(++i, 1) == "%") {
      pieces_.push_back({pattern[i]});
      continue;
    }
    const bool is_padded = pattern.substr(i, 1) != "-";
    if (!is_padded) ++i;
    const char specifier = i < pattern.size() ? pattern[i] : ' ';
    if (const std::string_view longer = PatternOf(specifier); !longer.empty()) {
      Add(longer, parses);
      continue;
    }
    const std::string known = std::string(kParsed) + std::string(parses ? "" : kOnlyWritten);
    if (known.find(specifier) == std::string::npos) {
      Fail(ErrorKind::kInvalidArgument, "a % in this format must be followed by one of {}cFhTxX%",
           known);
    }
    pieces_.push_back({specifier, true, is_padded});
  }
}

bool TimeFormat::Has(char specifier) const {
  return std::ranges::any_of(
      pieces_, [&](const Piece& piece) { return piece.is_specifier && piece.letter == specifier; });
}

bool TimeFormat::keeps_order() const {
  std::string specifiers;
  for (const Piece& piece : pieces_) {
    if (piece.is_specifier) specifiers += piece.is_padded ? piece.letter : '-';
  }
  return std::string_view("YmdHMS").starts_with(specifiers);
}

void TimeFormat::Write(int64_t micros, int64_t nanos, bool has_zone, std::string& out) const {
  const Moment at{DayOf(micros), DateFromDays(DayOf(micros)), FloorRemainder(micros, kMicrosPerDay),
                  nanos};
  for (const Piece& piece : pieces_) {
    switch (piece.is_specifier ? piece.letter : '\0') {
      case '\0': out += piece.letter; break;
      case 'a': out += kWeekdays[WeekdayOf(at.day)].substr(0, 3); break;
      case 'A': out += kWeekdays[WeekdayOf(at.day)]; break;
      case 'b': out += kMonths[at.date.month - 1].substr(0, 3); break;
      case 'B': out += kMonths[at.date.month - 1]; break;
      case 'p': out += kHalves[at.clock / (12 * kMicrosPerHour)]; break;
      case 'z': out += "+00"; break;
      case 'Z': out += has_zone ? kZones[0] : ""; break;
      default:
        char digits[kMostNumberText];
        const int64_t number = at.NumberOf(piece.letter);
        const auto size = static_cast<int>(WriteInteger(number, digits) - digits);
        if (piece.is_padded && number >= 0)
          out.append(std::max(DigitsOf(piece.letter) - size, 0), '0');
        out.append(digits, size);
    }
  }
}

std::optional<Int128> TimeFormat::Parse(std::string_view text) const {
  Reading reading(text);
  for (const Piece& piece : pieces_) {
    if (!(piece.is_specifier ? reading.TakeField(piece.letter) : reading.TakeLiteral(piece.letter)))
      return std::nullopt;
  }
  return reading.Finish();
}

}  // namespace lakesift
