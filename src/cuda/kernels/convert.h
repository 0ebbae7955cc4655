#pragma once

#include "cuda/kernels/cells.h"

// Stored values become cells, by the rules of format/parquet/convert.h. Each function is the work
// of one lane.
namespace lakesift::cuda {

// The `size` bytes of one value, which lie `stride` apart from the first of `bytes`.
struct StoredValue {
  ByteSpan bytes{};
  uint32_t size = 0;
  uint32_t stride = 1;

  LAKESIFT_PORTABLE uint8_t operator[](uint32_t i) const { return bytes[uint64_t{i} * stride]; }
  // Up to 8 bytes from byte `first` on.
  LAKESIFT_PORTABLE uint64_t Little(uint32_t first) const {
    return LoadLittle(bytes, uint64_t{first} * stride, size - first, stride);
  }
};

// A signed number at any width, cut short or extended.
LAKESIFT_PORTABLE void StoreInteger(const EncodedPage& page, uint32_t cell, uint64_t value) {
  const uint32_t width = page.type.cell_width;
  for (uint32_t word = 0; word < WordsIn(width); ++word)
    StoreWord(page.cells, width, cell, word, word == 0 ? value : SignOf(value));
}

LAKESIFT_PORTABLE Fault StoreBigEndian(const EncodedPage& page, uint32_t cell, StoredValue value) {
  const uint32_t width = page.type.cell_width;
  const uint32_t excess = value.size > width ? value.size - width : 0;
  const uint8_t sign = value.size > 0 && value[excess] >= 0x80 ? 0xFF : 0;
  for (uint32_t i = 0; i < excess; ++i) {
    if (value[i] != sign) return Fault::kWideDecimal;
  }
  for (uint32_t word = 0; word < WordsIn(width); ++word) {
    uint64_t bits = 0;
    LAKESIFT_UNROLL
    for (uint32_t i = 0; i < 8; ++i) {
      const uint32_t from_end = 8 * word + i;
      bits |= uint64_t{from_end < value.size ? value[value.size - 1 - from_end] : sign} << (8 * i);
    }
    StoreWord(page.cells, width, cell, word, bits);
  }
  return Fault::kNone;
}

LAKESIFT_PORTABLE int64_t DividedByThousand(int64_t value) {
  return value / 1000 - (value % 1000 < 0 ? 1 : 0);
}

LAKESIFT_PORTABLE Fault StoreInt96(const EncodedPage& page, uint32_t cell, StoredValue value) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  constexpr int64_t kMicrosPerDay = 86'400'000'000;
  const auto nanos = static_cast<int64_t>(value.Little(0));
  const int64_t days = static_cast<int32_t>(value.Little(8)) - kJulianDayOf1970;
  if (page.type.nanos_per_tick == 1) {
    const __int128_t total = __int128_t{days} * (kMicrosPerDay * 1000) + nanos;
    StoreInteger(page, cell, static_cast<uint64_t>(total));
    return total == static_cast<int64_t>(total) ? Fault::kNone : Fault::kInt96;
  }
  // Microseconds wrap around, as they did in Spark when it wrote them.
  auto ticks = static_cast<int64_t>(static_cast<uint64_t>(days) * kMicrosPerDay +
                                    static_cast<uint64_t>(DividedByThousand(nanos)));
  for (uint32_t tick = page.type.nanos_per_tick; tick > 1000; tick /= 1000)
    ticks = DividedByThousand(ticks);
  StoreInteger(page, cell, ticks);
  return Fault::kNone;
}

LAKESIFT_PORTABLE Fault StoreValue(const EncodedPage& page, uint32_t cell, StoredValue value) {
  const uint32_t width = page.type.cell_width;
  switch (page.type.conversion) {
    case Conversion::kCopy:
      for (uint32_t word = 0; word < WordsIn(width); ++word)
        StoreWord(page.cells, width, cell, word, value.Little(8 * word));
      break;
    case Conversion::kInteger:
      StoreInteger(page, cell, SignExtended(value.Little(0), value.size));
      break;
    case Conversion::kBigEndian: return StoreBigEndian(page, cell, value);
    case Conversion::kInt96: return StoreInt96(page, cell, value);
    case Conversion::kString:
      StoreWord(page.cells, width, cell, 0, value.bytes.address);
      StoreWord(page.cells, width, cell, 1, value.size);
      break;
  }
  return Fault::kNone;
}

}  // namespace lakesift::cuda
