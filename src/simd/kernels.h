#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// Vector kernels, dispatched at run time to the best instruction set of the CPU.
//
// Every input and output must be followed by kPadding bytes that may be read and, for outputs,
// overwritten. Bit i of a mask is bit i % 64 of word i / 64. Kernels that write a mask leave the
// bits past `count` unspecified; those that read one require them to be zero.
namespace lakesift::simd {

// Expands `count` little-endian values of `width` bits, from 0 to 32.
void UnpackBits(const uint8_t* packed, int width, size_t count, uint32_t* out);

// Zero when there are no values.
uint32_t Max(const uint32_t* values, size_t count);

// Copies, in order, the values of `width` bytes whose bit is set in `mask`.
void Compress(const uint8_t* values, size_t width, size_t count, const uint64_t* mask,
              uint8_t* out);

// Marks the integers of `width` bytes (1, 2, 4 or 8) for which value - low <= span in wrapping
// unsigned arithmetic, which is a range test for signed and unsigned values alike.
void MarkInRange(const uint8_t* values, size_t width, size_t count, uint64_t low, uint64_t span,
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
