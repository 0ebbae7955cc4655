#include "format/parquet/encoding/rle.h"

#include <cassert>

#include "base/fail.h"
#include "simd/kernels.h"

namespace lakesift::parquet {

RleDecoder::RleDecoder(std::span<const uint8_t> bytes, int width, const char* subject)
    : in_(bytes, subject), width_(width) {
  if (width > 32) FailBadData("{} claim a width of {} bits", subject, width);
}

void RleDecoder::StartRun() {
  const uint64_t header = in_.ReadVarint();
  uint64_t count = std::min<uint64_t>(header >> 1, UINT32_MAX);
  if ((header & 1) != 0) {
    // Some writers cut the last group of eight short.
    const size_t size = std::min<uint64_t>(count * width_, in_.remaining());
    count = size == count * width_ ? count * 8 : size * 8 / width_;
    packed_ = in_.Take(size).data();
  } else {
    const size_t size = (width_ + 7) / 8;
    repeated_ = Load<uint32_t>(in_.Take(size).data()) & LowBits(8 * size);
    packed_ = nullptr;
  }
  run_begin_ = run_end_;
  run_end_ += count;
}

void RleDecoder::SkipTo(uint64_t position) {
  assert(position >= position_);
  while (run_end_ < position) StartRun();
  position_ = position;
}

void RleDecoder::Read(size_t count, uint32_t* out) {
  while (count > 0) {
    const size_t step = Available(count);
    if (packed_ == nullptr) {
      for (size_t i = 0; i < step; i += 16) std::fill_n(out + i, 16, repeated_);
    } else {
      const size_t first = position_ - run_begin_;
      // The kernel starts on a whole group of eight.
      const size_t head = std::min(step, (8 - first % 8) % 8);
      for (size_t i = 0; i < head; ++i) out[i] = LoadPacked(packed_, width_, first + i);
      if (step > head)
        simd::UnpackBits(packed_ + (first + head) / 8 * width_, width_, step - head, out + head);
    }
    out += step;
    count -= step;
    position_ += step;
  }
}

void RleDecoder::Read(const Selection& positions, uint32_t* out) {
  const uint64_t begin = positions.window().begin;
  SkipTo(begin);
  if (positions.all()) return Read(positions.size(), out);
  if (positions.sparse()) {
    return positions.ForEachOffset([&](size_t offset) {
      SkipTo(begin + offset);
      Available(1);
      *out++ = packed_ == nullptr ? repeated_ : LoadPacked(packed_, width_, position_ - run_begin_);
    });
  }
  constexpr size_t kBlock = 2048;  // Stays in the first-level cache.
  uint32_t block[kBlock + kPadding / sizeof(uint32_t)];
  for (size_t done = 0; done < positions.size(); done += kBlock) {
    const size_t step = std::min(kBlock, positions.size() - done);
    const size_t kept = positions.mask().Count(done, done + step);
    if (kept == 0) continue;
    SkipTo(begin + done);
    Read(step, block);
    simd::Compress(reinterpret_cast<const uint8_t*>(block), sizeof(uint32_t), step,
                   positions.mask().words() + done / 64, reinterpret_cast<uint8_t*>(out));
    out += kept;
  }
}

void RleDecoder::ReadBits(size_t count, Bitmap& out) {
  assert(width_ == 1);
  while (count > 0) {
    const size_t step = Available(count);
    if (packed_ != nullptr) {
      out.Append(packed_, position_ - run_begin_, step);
    } else {
      if (repeated_ > 1) FailBadData("a run of one-bit values repeats the value {}", repeated_);
      out.Append(repeated_ != 0, step);
    }
    count -= step;
    position_ += step;
  }
}

bool RleDecoder::StartsWithRun(uint32_t value, size_t count) {
  return count == 0 || (Available(count) == count && packed_ == nullptr && repeated_ == value);
}

}  // namespace lakesift::parquet
