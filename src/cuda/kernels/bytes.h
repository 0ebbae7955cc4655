#pragma once

#include "cuda/kernels/warp.h"

// A page's bytes are neither aligned nor padded, so they are read one by one. Runs of loads come
// before their stores, which lets a GPU have them all under way at once.
namespace lakesift::cuda {

// A little-endian number of up to 8 bytes that lie `stride` apart.
LAKESIFT_PORTABLE uint64_t LoadLittle(ByteSpan bytes, uint64_t first, uint32_t count,
                                      uint32_t stride = 1) {
  uint64_t value = 0;
  LAKESIFT_UNROLL
  for (uint32_t i = 0; i < 8; ++i) {
    if (i < count) value |= uint64_t{bytes[first + uint64_t{i} * stride]} << (8 * i);
  }
  return value;
}

LAKESIFT_PORTABLE void StoreLittle(ByteSpan bytes, uint64_t first, uint32_t count, uint64_t value) {
  LAKESIFT_UNROLL
  for (uint32_t i = 0; i < 8; ++i) {
    if (i < count) bytes[first + i] = static_cast<uint8_t>(value >> (8 * i));
  }
}

// Value `index` of those that are packed in `width` bits, at most 64, from byte `first` on.
LAKESIFT_PORTABLE uint64_t LoadPacked(ByteSpan bytes, uint32_t first, uint32_t width,
                                      uint32_t index) {
  const uint64_t bit = uint64_t{index} * width;
  const uint32_t shift = bit % 8;
  const uint32_t count = (shift + width + 7) / 8;
  uint64_t value = LoadLittle(bytes, first + bit / 8, count) >> shift;
  if (count > 8) value |= uint64_t{bytes[first + bit / 8 + 8]} << (64 - shift);
  return width == 64 ? value : value & ((uint64_t{1} << width) - 1);
}

// Reads forward through under 2 GiB. Past the end it gives zeros, and notes that it has failed.
class ByteCursor {
 public:
  LAKESIFT_PORTABLE explicit ByteCursor(ByteSpan bytes)
      : address_(bytes.address), size_(static_cast<uint32_t>(bytes.size)) {}

  LAKESIFT_PORTABLE ByteSpan bytes() const { return {address_, size_}; }
  LAKESIFT_PORTABLE ByteSpan rest() const { return bytes().From(position_); }
  LAKESIFT_PORTABLE uint32_t position() const { return position_; }
  LAKESIFT_PORTABLE uint32_t left() const { return size_ - position_; }
  LAKESIFT_PORTABLE bool failed() const { return failed_; }
  LAKESIFT_PORTABLE void Fail() { failed_ = true; }

  // Steps over `count` bytes, and returns where they start.
  LAKESIFT_PORTABLE uint32_t Skip(uint64_t count) {
    const uint32_t first = position_;
    failed_ |= count > left();
    if (!failed_) position_ += static_cast<uint32_t>(count);
    return first;
  }

  LAKESIFT_PORTABLE ByteSpan Take(uint64_t count) {
    const uint32_t first = Skip(count);
    return bytes().Slice(first, position_ - first);
  }

  // Of at most 4 bytes.
  LAKESIFT_PORTABLE uint32_t Number(uint32_t count) {
    const uint32_t first = Skip(count);
    return failed_ ? 0 : static_cast<uint32_t>(LoadLittle(bytes(), first, Least(count, 4U)));
  }

  LAKESIFT_PORTABLE uint64_t Varint() {
    uint64_t value = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
      const uint64_t byte = Number(1);
      value |= (byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    Fail();
    return 0;
  }

  LAKESIFT_PORTABLE uint64_t ZigZag() {
    const uint64_t folded = Varint();
    return folded >> 1 ^ (0 - (folded & 1));
  }

 private:
  uint64_t address_;
  uint32_t size_;
  uint32_t position_ = 0;
  bool failed_ = false;
};

// All lanes fill `target` with `source`, over and over if that is shorter. They must not overlap.
LAKESIFT_PORTABLE void CopyTogether(const Warp& warp, ByteSpan source, ByteSpan target) {
  constexpr uint32_t kDepth = 8;
  const auto period = static_cast<uint32_t>(source.size);
  const auto size = static_cast<uint32_t>(target.size);
  if (period < size) {
    for (uint32_t at = warp.lane; at < size; at += kLanes) target[at] = source[at % period];
    return;
  }
  for (uint32_t at = warp.lane; at < size; at += kDepth * kLanes) {
    const uint32_t count = Least(kDepth, (size - at + kLanes - 1) / kLanes);
    const uint64_t held = LoadLittle(source, at, count, kLanes);
    LAKESIFT_UNROLL
    for (uint32_t i = 0; i < kDepth; ++i) {
      if (i < count) target[at + i * kLanes] = static_cast<uint8_t>(held >> (8 * i));
    }
  }
}

}  // namespace lakesift::cuda
