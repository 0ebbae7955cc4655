#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/bits.h"

namespace lakesift {

// A two's-complement integer that holds any integer, decimal or time value exactly.
class Int256 {
 public:
  constexpr Int256() = default;
  constexpr Int256(Int128 value)  // NOLINT(google-explicit-constructor): widening loses nothing.
      : low_(static_cast<UInt128>(value)), high_(value < 0 ? -1 : 0) {}

  // Requires at most 32 bytes.
  static Int256 FromLittleEndian(std::span<const uint8_t> bytes, bool is_signed);
  // Signed. Nothing when the value needs more than 256 bits.
  static std::optional<Int256> FromBigEndian(std::span<const uint8_t> bytes);

  // Beyond every decimal, with room to add and subtract.
  static Int256 Huge() { return {0, Int128{1} << 126}; }

  bool negative() const { return high_ < 0; }
  // The low bits.
  Int128 ToInt128() const { return static_cast<Int128>(low_); }
  int64_t ToInt64() const { return static_cast<int64_t>(low_); }
  std::array<uint8_t, 32> ToLittleEndian() const;
  std::string ToString() const;

  // These wrap around.
  Int256 operator+(const Int256& other) const;
  Int256 operator-() const { return Int256(~low_, ~high_) + 1; }
  Int256 operator-(const Int256& other) const { return *this + -other; }

  // These stop at plus or minus Huge().
  Int256 Times(uint64_t factor) const;
  Int256 TimesPowerOfTen(int64_t exponent) const;

  // Divides in place, rounding down, and returns the remainder, which is never negative.
  uint64_t FloorDivide(uint64_t divisor);

  bool operator==(const Int256&) const = default;
  std::strong_ordering operator<=>(const Int256& other) const {
    return high_ != other.high_ ? high_ <=> other.high_ : low_ <=> other.low_;
  }

 private:
  using Words = std::array<uint64_t, 4>;

  constexpr Int256(UInt128 low, Int128 high) : low_(low), high_(high) {}

  UInt128 low_ = 0;
  Int128 high_ = 0;
};

// Requires 0 <= exponent <= 19.
constexpr uint64_t PowerOfTen(int exponent) {
  return exponent == 0 ? 1 : 10 * PowerOfTen(exponent - 1);
}

}  // namespace lakesift
