#include "format/csv/quick_moments.h"

#include "base/text.h"
#include "format/quick_values.h"

namespace lakesift::csv {
namespace {

// A number, or a month by its first three letters.
struct Part {
  uint32_t value = 0;
  int digits = 0;  // None for a month.
};

class Reader {
 public:
  explicit Reader(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool is_done() const { return at_ == end_; }
  char Peek() const { return at_ < end_ ? *at_ : '\0'; }
  bool Take(char c) { return Peek() == c && (++at_, true); }

  Part TakeNumber() {
    Part part;
    for (; IsDigit(Peek()) && part.digits < 7; ++part.digits)
      part.value = 10 * part.value + (*at_++ - '0');
    return part;
  }

  bool TakeDate(std::optional<DateOrder> order, int32_t& days) {
    Part first;
    Part second;
    if (!TakePart(first)) return false;
    const char separator = Peek();
    if ((separator != '/' && separator != '-' && separator != '.' && separator != ' ') ||
        !Take(separator) || !TakePart(second))
      return false;
    const bool has_name = first.digits == 0 || second.digits == 0;
    if (separator == ' ' && (!has_name || (Take(',') && Peek() != ' '))) return false;
    if (!Take(separator)) return false;
    const Part third = TakeNumber();
    if (first.digits == 0) {
      order = DateOrder::kMonthDayYear;
    } else if (first.digits == 4) {
      order = DateOrder::kYearMonthDay;
    } else if (second.digits == 0 && (order != DateOrder::kYearMonthDay || third.digits == 4)) {
      order = DateOrder::kDayMonthYear;
    }
    if (!order) return false;
    const Part year = order == DateOrder::kYearMonthDay ? first : third;
    const Part month = order == DateOrder::kMonthDayYear ? first : second;
    const Part day = order == DateOrder::kDayMonthYear   ? first
                     : order == DateOrder::kMonthDayYear ? second
                                                         : third;
    const bool is_short =
        year.digits == 2 && (has_name || separator == '/' || day.digits + month.digits == 4);
    if ((year.digits != 4 && !is_short) || day.digits < 1 || day.digits > 2 || month.digits > 2)
      return false;
    const uint32_t century = !is_short ? 0 : year.value >= 69 ? 1900 : 2000;
    return QuickDays(century + year.value, month.value, day.value, days);
  }

  bool TakeClock(int64_t& micros) {
    Part hour = TakeNumber();
    const Part minute = Take(':') ? TakeNumber() : Part();
    const bool has_seconds = Take(':');
    const Part second = has_seconds ? TakeNumber() : Part{0, 2};
    const Part fraction = has_seconds && Take('.') ? TakeNumber() : Part{0, 1};
    if (Take(' ')) {
      const bool is_pm = Take('P') || Take('p');
      if ((!is_pm && !Take('A') && !Take('a')) || (!Take('M') && !Take('m')) ||
          hour.value - 1 >= 12)
        return false;
      hour.value = hour.value % 12 + (is_pm ? 12 : 0);
    }
    if (hour.digits < 1 || hour.digits > 2 || minute.digits != 2 || second.digits != 2 ||
        fraction.digits < 1 || fraction.digits > 6 || hour.value > 23 || minute.value > 59 ||
        second.value > 59)
      return false;
    micros = int64_t{3600 * hour.value + 60 * minute.value + second.value} * 1'000'000 +
             int64_t{fraction.value} * kMicrosPerDigit[fraction.digits];
    return true;
  }

 private:
  bool TakePart(Part& part) {
    constexpr std::string_view kMonths = "jan feb mar apr may jun jul aug sep oct nov dec ";
    if (part = TakeNumber(); part.digits > 0) return true;
    if (end_ - at_ < 3) return false;
    const char name[] = {AsciiLower(at_[0]), AsciiLower(at_[1]), AsciiLower(at_[2]), ' '};
    for (uint32_t month = 0; month < 12; ++month) {
      if (Load<uint32_t>(name) == Load<uint32_t>(&kMonths[size_t{4} * month]))
        part.value = month + 1;
    }
    at_ += 3;
    return part.value > 0;
  }

  const char* at_;
  const char* end_;
};

// Such as 01/03/2025, with all its digits at once.
bool ReadPaddedDate(std::string_view text, std::optional<DateOrder> order, int32_t& days) {
  if (text.size() != 10 || text[2] != text[5] || text[2] < '-' || text[2] > '/') return false;
  const uint64_t bytes = Load<uint16_t>(text.data()) | uint64_t{Load<uint16_t>(&text[3])} << 16 |
                         uint64_t{Load<uint32_t>(&text[6])} << 32;
  uint64_t pairs = 0;
  if (!QuickPairs(bytes, 8, pairs)) return false;
  const uint32_t year = PairAt(pairs, 2) * 100 + PairAt(pairs, 3);
  const size_t day = order == DateOrder::kDayMonthYear ? 0 : 1;
  return (day == 0 || order == DateOrder::kMonthDayYear) &&
         QuickDays(year, PairAt(pairs, 1 - day), PairAt(pairs, day), days);
}

}  // namespace

bool QuickWrittenDate(std::string_view text, std::optional<DateOrder> order, int32_t& days) {
  if (ReadPaddedDate(text, order, days)) return true;
  Reader in(text);
  return in.TakeDate(order, days) && in.is_done();
}

bool QuickWrittenTimestamp(std::string_view text, std::optional<DateOrder> order, int64_t& micros) {
  Reader in(text);
  int32_t days = 0;
  if (!in.TakeDate(order, days) || !in.Take(' ') || !in.TakeClock(micros)) return false;
  micros += days * kSecondsPerDay * 1'000'000;
  return in.is_done();
}

}  // namespace lakesift::csv
