#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/bits.h"

// Vector kernels, dispatched at run time to the best instruction set of the CPU.
//
// Every input and output must be followed by kPadding bytes that may be read and, for outputs,
// overwritten. Bit i of a mask is bit i % 64 of word i / 64. Kernels that write a mask leave the
// bits past `count` unspecified; those that read one require them to be zero.
namespace lakesift::simd {

// Expands `count` little-endian values of `width` bits, from 0 to 32.
void UnpackBits(const uint8_t* packed, int width, size_t count, uint32_t* out);

// Expands `count` values of `width` bits, from 1 to 64, that are packed from the high bit down.
// They become integers of `out_width` bytes (2, 4 or 8), losing the bits that do not fit.
void UnpackBigEndian(const uint8_t* packed, int width, size_t count, bool zigzag, size_t out_width,
                     uint8_t* out);

// Lists the position after each byte that has its high bit clear, and returns how many there are.
// Requires size < 65536.
size_t ListVarintEnds(const uint8_t* bytes, size_t size, uint16_t* ends);

// Expands the zigzag varint that each word starts with into an integer of 16 bytes. Returns false,
// with `out` holding anything, if one of them is longer than its word.
bool DecodeShortVarints(const uint32_t* words, size_t count, uint8_t* out);

// Zero when there are no values.
uint32_t Max(const uint32_t* values, size_t count);

// Copies, in order, the values of `width` bytes whose bit is set in `mask`.
void Compress(const uint8_t* values, size_t width, size_t count, const uint64_t* mask,
              uint8_t* out);

// Marks the integers of `width` bytes (1, 2, 4 or 8) for which value - low <= span in wrapping
// unsigned arithmetic, which is a range test for signed and unsigned values alike.
void MarkInRange(const uint8_t* values, size_t width, size_t count, uint64_t low, uint64_t span,
                 uint64_t* mask);

// The same for integers of 16 bytes.
void MarkWideInRange(const uint8_t* values, size_t count, UInt128 low, UInt128 span,
                     uint64_t* mask);

// Marks low <= value <= high, which no NaN satisfies.
void MarkFloats(const float* values, size_t count, float low, float high, uint64_t* mask);
void MarkDoubles(const double* values, size_t count, double low, double high, uint64_t* mask);

// Marks the codes whose bit is set in `table`. Requires every code to be under `table_bits`.
void MarkCodes(const uint32_t* codes, size_t count, const uint64_t* table, size_t table_bits,
               uint64_t* mask);

// The position of the first `needle`, or haystack.size(). The needle needs no padding, and must
// not be empty.
size_t Find(std::span<const uint8_t> haystack, std::string_view needle);

// The instruction set in use, such as "AVX2".
const char* TargetName();

}  // namespace lakesift::simd
