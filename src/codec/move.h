#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "base/bits.h"
#include "simd/shuffle.h"

namespace lakesift {

// Loads before it stores, so the two sides may overlap. `Width` is that of the vectors to use,
// since compilers take those that the processor lacks through the stack.
template <size_t Size, size_t Width = Size>
void Move(uint8_t* target, const uint8_t* source) {
  using Vector [[gnu::vector_size(Width)]] = uint8_t;
  Vector bytes;
  std::memcpy(&bytes, source, Width);
  if constexpr (Size > Width) Move<Size - Width, Width>(target + Width, source + Width);
  std::memcpy(target, &bytes, Width);
}

// By period: the order that repeats so many bytes.
inline constexpr auto kRepeats = [] {
  std::array<std::array<uint8_t, 16>, 16> orders{};
  for (size_t period = 1; period < 16; ++period) {
    for (size_t i = 0; i < 16; ++i) orders[period][i] = i % period;
  }
  return orders;
}();

// Copies from `offset` bytes back, which may overlap the target. Writes up to 15 bytes too many.
inline void CopyBack(uint8_t* target, size_t offset, size_t size) {
  if (offset >= 16) {
    for (size_t i = 0; i < size; i += 16) Move<16>(target + i, target - offset + i);
    return;
  }
  const simd::Bytes16 pattern =
      simd::Shuffled(Load<simd::Bytes16>(target - offset), Load<simd::Bytes16>(&kRepeats[offset]));
  const size_t whole_periods =
      16 - (kRepeats[offset][15] + 1U == offset ? 0 : kRepeats[offset][15] + 1);
  for (size_t i = 0; i < size; i += whole_periods) Store(target + i, pattern);
}

}  // namespace lakesift
