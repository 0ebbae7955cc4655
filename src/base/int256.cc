#include "base/int256.h"

#include <fmt/core.h>

#include <algorithm>

namespace lakesift {

Int256 Int256::FromLittleEndian(std::span<const uint8_t> bytes, bool is_signed) {
  std::array<uint8_t, 32> wide{};
  wide.fill(is_signed && !bytes.empty() && bytes.back() >= 0x80 ? 0xFF : 0);
  std::copy(bytes.begin(), bytes.end(), wide.begin());
  return std::bit_cast<Int256>(wide);
}

std::optional<Int256> Int256::FromBigEndian(std::span<const uint8_t> bytes) {
  for (; bytes.size() > 32; bytes = bytes.subspan(1)) {
    if (bytes[0] != (bytes[1] >= 0x80 ? 0xFF : 0)) return std::nullopt;
  }
  std::array<uint8_t, 32> reversed{};
  std::reverse_copy(bytes.begin(), bytes.end(), reversed.begin());
  return FromLittleEndian({reversed.data(), bytes.size()}, true);
}

std::array<uint8_t, 32> Int256::ToLittleEndian() const {
  return std::bit_cast<std::array<uint8_t, 32>>(*this);
}

std::string Int256::ToString() const {
  if (*this == ToInt64()) return std::to_string(ToInt64());
  // Split first, because the most negative value has no positive twin.
  Int256 leading = *this;
  uint64_t trailing = leading.FloorDivide(PowerOfTen(18));
  if (negative() && trailing != 0) {
    leading = leading + 1;
    trailing = PowerOfTen(18) - trailing;
  }
  return fmt::format("{}{:018}", leading.ToString(), trailing);
}

Int256 Int256::operator+(const Int256& other) const {
  const UInt128 low = low_ + other.low_;
  const UInt128 carry = low < low_ ? 1 : 0;
  const UInt128 high = static_cast<UInt128>(high_) + static_cast<UInt128>(other.high_) + carry;
  return {low, static_cast<Int128>(high)};
}

Int256 Int256::Times(uint64_t factor) const {
  auto words = std::bit_cast<Words>(negative() ? -*this : *this);
  UInt128 carry = 0;
  for (uint64_t& word : words) {
    carry += UInt128{word} * factor;
    word = static_cast<uint64_t>(carry);
    carry >>= 64;
  }
  auto magnitude = std::bit_cast<Int256>(words);
  if (carry != 0 || magnitude.negative() || magnitude > Huge()) magnitude = Huge();
  return negative() ? -magnitude : magnitude;
}

Int256 Int256::TimesPowerOfTen(int64_t exponent) const {
  Int256 product = *this;
  // Anything but zero has reached Huge() by 80 digits.
  for (exponent = std::min<int64_t>(exponent, 80); exponent > 0; exponent -= 18) {
    product = product.Times(PowerOfTen(static_cast<int>(std::min<int64_t>(exponent, 18))));
  }
  return product;
}

uint64_t Int256::FloorDivide(uint64_t divisor) {
  // For a negative x, floor(x / d) is the complement of (complement of x) / d.
  const uint64_t flip = negative() ? ~uint64_t{0} : 0;
  auto words = std::bit_cast<Words>(*this);
  uint64_t remainder = 0;
  for (size_t i = words.size(); i-- > 0;) {
    const UInt128 part = (UInt128{remainder} << 64) | (words[i] ^ flip);
    words[i] = static_cast<uint64_t>(part / divisor) ^ flip;
    remainder = static_cast<uint64_t>(part % divisor);
  }
  *this = std::bit_cast<Int256>(words);
  return flip != 0 ? divisor - 1 - remainder : remainder;
}

}  // namespace lakesift
