#pragma once

#include <array>

#include "base/bits.h"

// Single packed integers, and the tables by which kernels unpack many.
namespace lakesift::simd {

// The varint in the first `size` bytes of `word`.
constexpr uint64_t JoinVarint(uint64_t word, size_t size) {
  word &= 0x7F7F'7F7F'7F7F'7F7F & LowBits(8 * size);
  // Closes the gaps that the high bits leave: in pairs of bytes, then in fours, then in all.
  word -= (word & 0x7F00'7F00'7F00'7F00) >> 1;
  word -= (word >> 2 & 0x0FFF'C000'0FFF'C000) * 3;
  return (word & 0xFFFF'FFFF) | (word >> 32 << 28);
}

// Value `index` of those packed from the high bit down at `width` bits, up to 64. Reads 9 bytes.
inline uint64_t LoadPackedBigEndian(const uint8_t* packed, size_t width, size_t index) {
  const size_t bit = index * width;
  uint64_t word = LoadBigEndian<uint64_t>(packed + bit / 8) << (bit % 8);
  if (width > 56) word |= packed[bit / 8 + 8] >> (8 - bit % 8);
  return word >> (64 - width);
}

// Whether every value of this width lies within four bytes.
constexpr bool FitsWordLanes(int width) { return width <= 26 || width == 28 || width == 32; }

// How four packed values move into 32-bit lanes.
struct FourPacked {
  size_t first_byte;
  uint8_t bytes[16];        // The byte, counted from the first, that each byte of a lane takes.
  uint32_t bits_before[4];  // The high bits of each lane that belong to earlier values.
};

// By width, for the first and the last four of eight values.
inline constexpr auto kEightPacked = [] {
  std::array<std::array<FourPacked, 2>, 33> table{};
  for (size_t width = 1; width < table.size(); ++width) {
    for (size_t value = 0; value < 8; ++value) {
      FourPacked& four = table[width][value / 4];
      const size_t lane = value % 4;
      const size_t byte = value * width / 8;
      if (lane == 0) four.first_byte = byte;
      for (size_t i = 0; i < 4; ++i) four.bytes[4 * lane + i] = byte - four.first_byte + 3 - i;
      four.bits_before[lane] = value * width % 8;
    }
  }
  return table;
}();

// The positions of the set bits of each byte.
inline constexpr auto kSetBits = [] {
  std::array<std::array<uint16_t, 8>, 256> table{};
  for (size_t byte = 0; byte < table.size(); ++byte) {
    size_t count = 0;
    for (uint16_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

}  // namespace lakesift::simd
