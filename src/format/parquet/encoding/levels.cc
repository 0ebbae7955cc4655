#include "format/parquet/encoding/levels.h"

#include "base/fail.h"
#include "format/parquet/encoding/rle.h"
#include "simd/kernels.h"

namespace lakesift::parquet {
namespace {

constexpr const char* kLevelsSubject = "a page's levels";

// BIT_PACKED, unlike the hybrid's runs, fills each byte from its most significant bit.
void UnpackBigEndian(const uint8_t* packed, int width, size_t first, size_t count, uint32_t* out) {
  for (size_t i = 0; i < count; ++i) {
    const size_t bit = (first + i) * width;
    out[i] = (LoadBigEndian<uint16_t>(packed + bit / 8) >> (16 - width - bit % 8)) & LowBits(width);
  }
}

}  // namespace

bool EncodedLevels::AreAllMost() const {
  return most == 0 || (encoding == Encoding::kRle &&
                       RleDecoder(bytes, width(), kLevelsSubject).StartsWithRun(most, count));
}

Buffer EncodedLevels::Decode(size_t begin, size_t end) const {
  Buffer levels(end - begin);
  if (AreAllMost()) {
    std::memset(levels.data(), most, levels.size());
    return levels;
  }
  constexpr size_t kBlock = 2048;
  uint32_t block[kBlock + kPadding / sizeof(uint32_t)];
  RleDecoder runs(bytes, width(), kLevelsSubject);
  if (encoding == Encoding::kRle) runs.SkipTo(begin);
  for (size_t done = begin; done < end; done += kBlock) {
    const size_t step = std::min(kBlock, end - done);
    encoding == Encoding::kRle ? runs.Read(step, block)
                               : UnpackBigEndian(bytes.data(), width(), done, step, block);
    if (simd::Max(block, step) > most)
      FailBadData("a page has a level above {}, the most that its column allows", most);
    std::copy_n(block, step, levels.data() + (done - begin));
  }
  return levels;
}

Bitmap EncodedLevels::MarkMost() const {
  if (most != 1 || encoding != Encoding::kRle) return MarkLevels(Decode(), most, most);
  Bitmap marks;
  RleDecoder(bytes, 1, kLevelsSubject).ReadBits(count, marks);
  return marks;
}

Bitmap MarkLevels(const Buffer& levels, uint8_t low, uint8_t high) {
  return Bitmap::Filled(levels.size(), [&](uint64_t* mask) {
    simd::MarkInRange(levels.data(), 1, levels.size(), low, high - low, mask);
  });
}

}  // namespace lakesift::parquet
