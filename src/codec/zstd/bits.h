#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "base/bits.h"

namespace lakesift::zstd {

// Thrown for input that is damaged, or that this decoder leaves to libzstd.
struct Declined {};

inline void Require(bool condition) {
  if (!condition) [[unlikely]]
    throw Declined();
}

// Removes `size` bytes from the front of `input`, and returns them.
inline std::span<const uint8_t> Take(std::span<const uint8_t>& input, size_t size) {
  Require(size <= input.size());
  const std::span<const uint8_t> front = input.first(size);
  input = input.subspan(size);
  return front;
}

// The same for a little-endian number of up to 8 bytes.
inline uint64_t TakeNumber(std::span<const uint8_t>& input, size_t size) {
  uint64_t number = 0;
  size_t shift = 0;
  for (const uint64_t byte : Take(input, size)) number |= byte << 8 * shift++;
  return number;
}

// The 56 bits or more that lie before bit `end`, at the top of a word. Requires end >= 56.
inline uint64_t WordBefore(const uint8_t* bytes, uint64_t end) {
  return Load<uint64_t>(bytes + end / 8 - 7) << (8 - end % 8);
}

// Entropy-coded streams are read from their last bit, which is a marker, down to their first.
struct BackwardBits {
  explicit BackwardBits(std::span<const uint8_t> stream) : bytes(stream.data()) {
    Require(!stream.empty() && stream.back() != 0);
    left = static_cast<int64_t>(8 * (stream.size() - 1) + std::bit_width(stream.back()) - 1);
  }

  // The next 56 bits or more, from the top of the word down, with zeros beyond the first bit.
  uint64_t Peek() const {
    if (left >= 56) return WordBefore(bytes, left);
    uint64_t word = 0;
    for (int64_t i = 0; 8 * i < left; ++i) word |= uint64_t{bytes[i]} << 8 * i;
    return left <= 0 ? 0 : word << (64 - left);
  }

  // Requires count <= 56.
  uint64_t Read(size_t count) {
    const uint64_t value = Peek() >> 1 >> (63 - count);
    left -= static_cast<int64_t>(count);
    return value;
  }

  const uint8_t* bytes;
  int64_t left;  // Negative once more has been read than there is.
};

#ifdef __x86_64__
template <typename Work>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten, gnu::noinline]] void RunWithBmi(const Work& work) {
  work();
}
#endif

// Calls `work`, compiled for single-instruction shifts and masks if the CPU has them.
template <typename Work>
void RunTuned(const Work& work) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return RunWithBmi(work);
#endif
  work();
}

}  // namespace lakesift::zstd
