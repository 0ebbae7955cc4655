#include "format/orc/encoding/byte_runs.h"

namespace lakesift::orc {
namespace {

uint64_t ReverseEachByte(uint64_t word) {
  const auto swap = [&](uint64_t low, int shift) {
    word = (word & low) << shift | (word >> shift & low);
  };
  swap(0x5555'5555'5555'5555, 1);
  swap(0x3333'3333'3333'3333, 2);
  swap(0x0F0F'0F0F'0F0F'0F0F, 4);
  return word;
}

}  // namespace

Position ByteRuns::Seek(size_t group) {
  left_ = 0;
  const Position start = in_.Seek(group);
  Skip(start.values);
  return start;
}

size_t ByteRuns::Advance(uint64_t count) {
  if (left_ == 0) {
    const uint8_t header = in_.ReadByte();
    repeats_ = header < 0x80;
    left_ = repeats_ ? header + 3 : 0x100 - header;
    if (repeats_) repeated_ = in_.ReadByte();
  }
  const size_t step = std::min<uint64_t>(count, left_);
  left_ -= step;
  return step;
}

void ByteRuns::Skip(uint64_t count) {
  while (count > 0) {
    const size_t step = Advance(count);
    if (!repeats_) in_.Skip(step);
    count -= step;
  }
}

void ByteRuns::Read(size_t count, uint8_t* out) {
  for (const uint8_t* const end = out + count; out < end;) {
    const size_t step = Advance(end - out);
    if (repeats_) {
      std::memset(out, repeated_, step);
    } else {
      CopyPadded(out, in_.Take(step), step);
    }
    out += step;
  }
}

void BitRuns::Seek(size_t group) {
  bits_left_ = 0;
  Skip(bytes_.Seek(group).bits);
}

void BitRuns::Skip(uint64_t count) {
  if (count > bits_left_) {
    count -= std::exchange(bits_left_, 0);
    bytes_.Skip(count / 8);
    count %= 8;
  }
  if (count > 0) Read(count);
}

Bitmap BitRuns::Read(size_t count) {
  const size_t first_bit = 8 - bits_left_;
  const size_t new_bytes = CeilDiv(count - std::min(count, bits_left_), 8);
  scratch_.Resize(1 + new_bytes);
  uint8_t* const bytes = scratch_.data();
  bytes[0] = last_byte_;
  bytes_.Read(new_bytes, bytes + 1);
  for (size_t i = 1; i <= new_bytes; i += 8)
    Store(bytes + i, ReverseEachByte(Load<uint64_t>(bytes + i)));
  last_byte_ = bytes[new_bytes];
  bits_left_ = bits_left_ + 8 * new_bytes - count;
  return Bitmap::CopyOf(bytes, first_bit, count);
}

}  // namespace lakesift::orc
