#include "simd/scalar.h"

#include <algorithm>

#include "base/bits.h"
#include "base/buffer.h"
#include "simd/packing.h"

namespace lakesift::simd::scalar {

void UnpackBits(const uint8_t* packed, int width, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; ++i) out[i] = LoadPacked(packed, width, i);
}

void UnpackBigEndian(const uint8_t* packed, int width, size_t count, bool zigzag, size_t out_width,
                     uint8_t* out) {
  WithWidth(out_width, [=](auto size) {
    for (size_t i = 0; i < count; ++i) {
      const uint64_t stored = LoadPackedBigEndian(packed, width, i);
      const UInt128 value = zigzag ? FromZigZag(stored) : stored;
      std::memcpy(out + i * size, &value, size);
    }
  });
}

size_t ListVarintEnds(const uint8_t* bytes, size_t size, uint16_t* ends) {
  size_t count = 0;
  for (size_t i = 0; i < size; ++i) {
    ends[count] = static_cast<uint16_t>(i + 1);
    count += static_cast<size_t>(bytes[i] < 0x80);
  }
  return count;
}

bool DecodeShortVarints(const uint32_t* words, size_t count, uint8_t* out) {
  for (size_t i = 0; i < count; ++i) {
    const size_t size = std::countr_zero(~words[i] & 0x8080'8080) / 8 + 1;
    if (size > sizeof(uint32_t)) return false;
    Store<Int128>(out + 16 * i, static_cast<int64_t>(FromZigZag(JoinVarint(words[i], size))));
  }
  return true;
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

void MarkWideInRange(const uint8_t* values, size_t count, UInt128 low, UInt128 span,
                     uint64_t* mask) {
  MarkWhere(count, mask, [=](size_t i) { return Load<UInt128>(values + 16 * i) - low <= span; });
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
