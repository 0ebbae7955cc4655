#pragma once

#include <algorithm>
#include <string_view>

#include "base/bits.h"
#include "column/calendar.h"

// The plainest spellings of the commonest types, read eight bytes at a time from padded text. Each
// returns false for anything else, which is then left to the general rules.

namespace lakesift {

inline constexpr uint64_t kEveryByte = 0x0101'0101'0101'0101;
// By the number of digits in a fraction of a second.
inline constexpr uint32_t kMicrosPerDigit[] = {0, 100'000, 10'000, 1000, 100, 10, 1};

// The digits in the first `size` bytes of `bytes`, which are from 1 to 8, as four numbers of two.
inline bool QuickPairs(uint64_t bytes, size_t size, uint64_t& pairs) {
  // The digits move to the top, so that zeros lead them.
  const uint64_t digits = (bytes ^ kEveryByte * '0') << (64 - 8 * size);
  pairs = (digits * 10 + (digits >> 8)) & 0x00FF'00FF'00FF'00FF;
  return ((digits | (digits + kEveryByte * 0x76)) & kEveryByte * 0x80) == 0;
}

inline uint32_t PairAt(uint64_t pairs, size_t index) { return pairs >> 16 * index & 0xFF; }

// The same as one number.
inline bool QuickDigits(uint64_t bytes, size_t size, uint64_t& number) {
  uint64_t pairs = 0;
  const bool all_digits = QuickPairs(bytes, size, pairs);
  const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000'FFFF'0000'FFFF;
  number = (fours * 10'000 + (fours >> 32)) & 0xFFFF'FFFF;
  return all_digits;
}

// Up to 15 digits, which a double holds too, without a leading zero.
inline bool QuickInteger(std::string_view text, int64_t& value) {
  const bool negative = *text.data() == '-';
  const char* digits = text.data() + (negative ? 1 : 0);
  const size_t size = text.size() - (negative ? 1 : 0);
  uint64_t number = 0;
  if (size - 1 < 8) {
    if (!QuickDigits(Load<uint64_t>(digits), size, number)) return false;
  } else {
    uint64_t high = 0;
    if (size - 1 >= 15 || !QuickDigits(Load<uint64_t>(digits), size - 8, high) ||
        !QuickDigits(Load<uint64_t>(digits + size - 8), 8, number))
      return false;
    number += high * 100'000'000;
  }
  value = negative ? -static_cast<int64_t>(number) : static_cast<int64_t>(number);
  return size == 1 || digits[0] != '0';
}

// Up to seven digits on each side of the decimal mark. The digits and the power of ten are exact
// as doubles, so their quotient is rounded correctly.
inline bool QuickFloat(std::string_view text, char decimal, double& value) {
  static constexpr uint32_t kPowers[] = {1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000};
  const bool negative = *text.data() == '-';
  const char* digits = text.data() + (negative ? 1 : 0);
  const size_t size = text.size() - (negative ? 1 : 0);
  const auto head = Load<uint64_t>(digits);
  const uint64_t others = head ^ kEveryByte * static_cast<uint8_t>(decimal);
  const size_t mark = std::countr_zero((others - kEveryByte) & ~others & kEveryByte * 0x80) / 8;
  const size_t whole_size = std::min(mark, size);
  if (whole_size - 1 >= 7 || (whole_size > 1 && digits[0] == '0')) return false;
  const size_t places = size - std::min(mark + 1, size);
  uint64_t number = 0;
  if (whole_size + places <= 8) {
    const uint64_t whole = LowBits(8 * whole_size);
    const uint64_t without_mark = (head & whole) | (Load<uint64_t>(digits + 1) & ~whole);
    if (!QuickDigits(without_mark, whole_size + places, number)) return false;
  } else {
    uint64_t fraction = 0;
    if (places > 7 || !QuickDigits(head, whole_size, number) ||
        !QuickDigits(Load<uint64_t>(digits + mark + 1), places, fraction))
      return false;
    number = number * kPowers[places] + fraction;
  }
  const double magnitude = static_cast<double>(static_cast<int64_t>(number)) / kPowers[places];
  value = negative ? -magnitude : magnitude;
  return true;
}

// Since 1970. The month and the day count from 1.
inline bool QuickDays(uint32_t year, uint32_t month, uint32_t day, int32_t& days) {
  static constexpr uint16_t kDaysBeforeMonth[] = {0,   31,  59,  90,  120, 151, 181,
                                                  212, 243, 273, 304, 334, 365};
  constexpr int32_t kDaysBefore1970 = 719'162;
  --month;
  --day;
  if (year == 0 || month >= 12 || kDaysBeforeMonth[month] + day >= kDaysBeforeMonth[month + 1] ||
      day >= 31)
    return false;
  // A year's own leap day counts from March on. The leap day itself is left to the general rules.
  const uint32_t years_with_leap_day = year - (month < 2 ? 1 : 0);
  const uint32_t leap_days =
      years_with_leap_day / 4 - years_with_leap_day / 100 + years_with_leap_day / 400;
  days = static_cast<int32_t>(365 * (year - 1) + leap_days + kDaysBeforeMonth[month] + day) -
         kDaysBefore1970;
  return true;
}

// Such as 2025-03-01, as days since 1970.
inline bool QuickDate(std::string_view text, int32_t& days) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  const uint64_t bytes = Load<uint32_t>(text.data()) | uint64_t{Load<uint16_t>(&text[5])} << 32 |
                         uint64_t{Load<uint16_t>(&text[8])} << 48;
  uint64_t pairs = 0;
  return QuickPairs(bytes, 8, pairs) && QuickDays(PairAt(pairs, 0) * 100 + PairAt(pairs, 1),
                                                  PairAt(pairs, 2), PairAt(pairs, 3), days);
}

// Such as 2025-03-01 12:30:05 or 2025-03-01T12:30:05.25, as microseconds since 1970. One that is
// zoned must end in Z.
inline bool QuickTimestamp(std::string_view text, bool is_zoned, int64_t& micros) {
  if (is_zoned && !text.ends_with('Z')) return false;
  text.remove_suffix(is_zoned ? 1 : 0);
  int32_t days = 0;
  if (text.size() < 19 || !QuickDate(text.substr(0, 10), days) ||
      (text[10] != ' ' && text[10] != 'T') || text[13] != ':' || text[16] != ':')
    return false;
  const uint64_t bytes = Load<uint16_t>(&text[11]) | uint64_t{Load<uint16_t>(&text[14])} << 16 |
                         uint64_t{Load<uint16_t>(&text[17])} << 32;
  uint64_t clock = 0;
  if (!QuickPairs(bytes, 6, clock) || PairAt(clock, 1) > 23 || PairAt(clock, 2) > 59 ||
      PairAt(clock, 3) > 59)
    return false;
  const int64_t seconds = PairAt(clock, 1) * 3600 + PairAt(clock, 2) * 60 + PairAt(clock, 3);
  micros = (days * kSecondsPerDay + seconds) * 1'000'000;
  if (text.size() == 19) return true;
  const size_t places = text.size() - 20;
  uint64_t fraction = 0;
  if (text[19] != '.' || places - 1 >= 6 ||
      !QuickDigits(Load<uint64_t>(text.data() + 20), places, fraction))
    return false;
  micros += static_cast<int64_t>(fraction * kMicrosPerDigit[places]);
  return true;
}

}  // namespace lakesift
