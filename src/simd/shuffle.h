#pragma once

#include <cstdint>

#ifdef __SSSE3__
#include <tmmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// One instruction of the baseline, for loops that are too tight for a dispatched kernel.
namespace lakesift::simd {

using Bytes16 [[gnu::vector_size(16)]] = uint8_t;

// Byte i of the result is `bytes[order[i]]`. Requires each of `order` to be under 16.
inline Bytes16 Shuffled(Bytes16 bytes, Bytes16 order) {
#ifdef __SSSE3__
  return reinterpret_cast<Bytes16>(
      _mm_shuffle_epi8(reinterpret_cast<__m128i>(bytes), reinterpret_cast<__m128i>(order)));
#elif defined(__aarch64__)
  return vqtbl1q_u8(bytes, order);
#else
  Bytes16 result;
  for (int i = 0; i < 16; ++i) result[i] = bytes[order[i]];
  return result;
#endif
}

}  // namespace lakesift::simd
