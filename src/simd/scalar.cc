#include "simd/scalar.h"

#include <algorithm>

#include "base/bits.h"
#include "base/buffer.h"

namespace lakesift::simd::scalar {

void UnpackBits(const uint8_t* packed, int width, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; ++i) out[i] = LoadPacked(packed, width, i);
}

uint32_t Max(const uint32_t* values, size_t count) {
  return count == 0 ? 0 : *std::max_element(values, values + count);
}

void Compress(const uint8_t* values, size_t width, size_t count, const uint64_t* mask,
              uint8_t* out) {
  WithWidth(width, [=](auto size) {
    uint8_t* next = out;
    ForEachSetBit(mask, count, [&](size_t i) {
      std::memcpy(next, values + i * size, size);
      next += size;
    });
  });
}

void MarkInRange(const uint8_t* values, size_t width, size_t count, uint64_t low, uint64_t span,
                 uint64_t* mask) {
  const uint64_t value_bits = LowBits(8 * width);
  MarkWhere(count, mask, [=](size_t i) {
    return ((Load<uint64_t>(values + i * width) - low) & value_bits) <= span;
  });
}

void MarkFloats(const float* values, size_t count, float low, float high, uint64_t* mask) {
  MarkWhere(count, mask, [=](size_t i) { return low <= values[i] && values[i] <= high; });
}

void MarkDoubles(const double* values, size_t count, double low, double high, uint64_t* mask) {
  MarkWhere(count, mask, [=](size_t i) { return low <= values[i] && values[i] <= high; });
}

void MarkCodes(const uint32_t* codes, size_t count, const uint64_t* table, size_t /*table_bits*/,
               uint64_t* mask) {
  MarkWhere(count, mask,
            [=](size_t i) { return ((table[codes[i] / 64] >> (codes[i] % 64)) & 1) != 0; });
}

size_t Find(std::span<const uint8_t> haystack, std::string_view needle) {
  return std::min(AsText(haystack).find(needle), haystack.size());
}

}  // namespace lakesift::simd::scalar
