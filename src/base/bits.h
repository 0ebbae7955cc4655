#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace lakesift {

static_assert(std::endian::native == std::endian::little, "lakesift needs a little-endian CPU");

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// Reads a value at any alignment.
template <typename T>
T Load(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof(T));
  return value;
}

template <typename T>
void Store(void* target, T value) {
  std::memcpy(target, &value, sizeof(T));
}

// Of an unsigned integer of 2, 4 or 8 bytes.
template <typename T>
T LoadBigEndian(const void* source) {
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(Load<T>(source));
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(Load<T>(source));
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(Load<T>(source));
}

template <typename Unsigned>
constexpr Unsigned FromZigZag(Unsigned stored) {
  return (stored >> 1) ^ (0 - (stored & 1));
}

constexpr uint64_t CeilDiv(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr uint64_t RoundUp(uint64_t value, uint64_t multiple) {
  return CeilDiv(value, multiple) * multiple;
}

// A word with its lowest `count` bits set. Requires count <= 64.
constexpr uint64_t LowBits(size_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr size_t WordsFor(size_t bits) { return (bits + 63) / 64; }

inline bool GetBit(const uint8_t* bits, size_t index) {
  return ((bits[index / 8] >> (index % 8)) & 1) != 0;
}

// Value `index` of little-endian values packed at `width` bits, up to 32. Reads 8 bytes.
inline uint32_t LoadPacked(const uint8_t* packed, size_t width, size_t index) {
  const size_t bit = index * width;
  return static_cast<uint32_t>((Load<uint64_t>(packed + bit / 8) >> (bit % 8)) & LowBits(width));
}

// Calls `visit` with the position of each set bit. Requires the bits past `count` to be zero.
template <typename Visit>
void ForEachSetBit(const uint64_t* words, size_t count, const Visit& visit) {
  for (size_t w = 0; w < WordsFor(count); ++w) {
    for (uint64_t word = words[w]; word != 0; word &= word - 1) {
      visit(w * 64 + std::countr_zero(word));
    }
  }
}

// Sets bit i to `test(i)`, calling it in order, and clears the rest of the last word.
template <typename Test>
void MarkWhere(size_t count, uint64_t* words, const Test& test) {
  for (size_t start = 0; start < count; start += 64) {
    const size_t size = std::min<size_t>(64, count - start);
    uint64_t word = 0;
    for (size_t i = 0; i < size; ++i) word |= static_cast<uint64_t>(test(start + i)) << i;
    words[start / 64] = word;
  }
}

// Copies in whole steps, which beats memcpy on short values. Reads and writes up to a step past
// the end, so both sides must be padded.
template <size_t Step = 32>
void CopyPadded(uint8_t* target, const uint8_t* source, size_t size) {
  size_t done = 0;
  do {
    std::memcpy(target + done, source + done, Step);
    done += Step;
  } while (done < size);
}

// Calls `work` with a step for CopyPadded that takes most values of this average size in one go,
// since a loop of unpredictable length costs more than the bytes copied in vain.
template <typename Work>
void WithCopyStep(size_t average_size, const Work& work) {
  if (average_size <= 8) return work(std::integral_constant<size_t, 16>{});
  if (average_size <= 16) return work(std::integral_constant<size_t, 32>{});
  if (average_size <= 40) return work(std::integral_constant<size_t, 64>{});
  work(std::integral_constant<size_t, 128>{});
}

// Calls `work` with `width`, as a compile-time constant where it is a common one, so that copies
// of that many bytes become single moves.
template <typename Work>
void WithWidth(size_t width, const Work& work) {
  switch (width) {
    case 1: return work(std::integral_constant<size_t, 1>{});
    case 2: return work(std::integral_constant<size_t, 2>{});
    case 4: return work(std::integral_constant<size_t, 4>{});
    case 8: return work(std::integral_constant<size_t, 8>{});
    case 16: return work(std::integral_constant<size_t, 16>{});
    default: return work(width);
  }
}

}  // namespace lakesift
