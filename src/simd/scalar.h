#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/bits.h"

// Plain twins of the kernels in kernels.h: their definition, and their fall-back.
namespace lakesift::simd::scalar {

void UnpackBits(const uint8_t* packed, int width, size_t count, uint32_t* out);
void UnpackBigEndian(const uint8_t* packed, int width, size_t count, bool zigzag, size_t out_width,
                     uint8_t* out);
size_t ListVarintEnds(const uint8_t* bytes, size_t size, uint16_t* ends);
bool DecodeShortVarints(const uint32_t* words, size_t count, uint8_t* out);
uint32_t Max(const uint32_t* values, size_t count);
void Compress(const uint8_t* values, size_t width, size_t count, const uint64_t* mask,
              uint8_t* out);
void MarkInRange(const uint8_t* values, size_t width, size_t count, uint64_t low, uint64_t span,
                 uint64_t* mask);
void MarkWideInRange(const uint8_t* values, size_t count, UInt128 low, UInt128 span,
                     uint64_t* mask);
void MarkFloats(const float* values, size_t count, float low, float high, uint64_t* mask);
void MarkDoubles(const double* values, size_t count, double low, double high, uint64_t* mask);
void MarkCodes(const uint32_t* codes, size_t count, const uint64_t* table, size_t table_bits,
               uint64_t* mask);
size_t Find(std::span<const uint8_t> haystack, std::string_view needle);

}  // namespace lakesift::simd::scalar
