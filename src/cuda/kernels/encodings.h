#pragma once

#include "cuda/kernels/convert.h"
#include "cuda/kernels/runs.h"

// A reader for each ValueLayout. They have two steps:
//
//   Advance(warp, count, pick)  All lanes step over the next 1 to 32 values, and each holds on to
//                               the one at `pick`, if there is one. All get the same fault.
//   Store(page, cell)           One lane writes the value that it holds.
//
// A page of nulls may have no bytes for values at all, so only Advance finds fault with them.
namespace lakesift::cuda {

// Values of one width, side by side (PLAIN) or with each byte in its own stream.
class FixedValues {
 public:
  LAKESIFT_PORTABLE FixedValues(ByteSpan bytes, uint32_t width, bool is_split)
      : bytes_(bytes), width_(width), is_split_(is_split) {
    const auto size = static_cast<uint32_t>(bytes.size);
    count_ = is_split && size % width != 0 ? 0 : size / width;
  }

  LAKESIFT_PORTABLE Fault Advance(const Warp& /*warp*/, uint32_t count, uint32_t pick) {
    held_ = used_ + pick;
    used_ += count;
    return used_ <= count_ ? Fault::kNone : is_split_ ? Fault::kSplit : Fault::kValuesEnd;
  }

  LAKESIFT_PORTABLE Fault Store(const EncodedPage& page, uint32_t cell) const {
    return StoreValue(
        page, cell,
        {bytes_.From(is_split_ ? held_ : held_ * width_), width_, is_split_ ? count_ : 1});
  }

 private:
  ByteSpan bytes_;
  uint32_t width_;
  bool is_split_;
  uint32_t count_ = 0;
  uint32_t used_ = 0;
  uint32_t held_ = 0;
};

class PlainBits {
 public:
  LAKESIFT_PORTABLE explicit PlainBits(ByteSpan bytes) : bytes_(bytes) {}

  LAKESIFT_PORTABLE Fault Advance(const Warp& /*warp*/, uint32_t count, uint32_t pick) {
    held_ = used_ + pick;
    used_ += count;
    return used_ <= 8 * bytes_.size ? Fault::kNone : Fault::kValuesEnd;
  }

  LAKESIFT_PORTABLE Fault Store(const EncodedPage& page, uint32_t cell) const {
    page.cells[cell] = bytes_[held_ / 8] >> (held_ % 8) & 1;
    return Fault::kNone;
  }

 private:
  ByteSpan bytes_;
  uint32_t used_ = 0;
  uint32_t held_ = 0;
};

// Dictionary codes, led by their width; or booleans, led by the size of their runs.
class RunValues {
 public:
  LAKESIFT_PORTABLE RunValues(ByteSpan bytes, bool are_codes)
      : runs_(Open(ByteCursor(bytes), are_codes)), are_codes_(are_codes) {}

  LAKESIFT_PORTABLE Fault Advance(const Warp& /*warp*/, uint32_t count, uint32_t pick) {
    held_ = runs_.Read(count, pick);
    return runs_.failed() ? Fault::kRuns : Fault::kNone;
  }

  LAKESIFT_PORTABLE Fault Store(const EncodedPage& page, uint32_t cell) const {
    if (!are_codes_) {
      page.cells[cell] = static_cast<uint8_t>(held_);
      return held_ > 1 ? Fault::kRuns : Fault::kNone;
    }
    if (held_ >= page.dictionary_entries) return Fault::kUnknownCode;
    const uint32_t width = page.type.cell_width;
    for (uint32_t word = 0; word < WordsIn(width); ++word)
      StoreWord(page.cells, width, cell, word, LoadWord(page.dictionary, width, held_, word));
    return Fault::kNone;
  }

 private:
  LAKESIFT_PORTABLE static RunReader Open(ByteCursor in, bool are_codes) {
    const uint32_t lead = in.Number(are_codes ? 1 : 4);
    return are_codes ? RunReader(in.rest(), lead) : RunReader(in.Take(lead), 1);
  }

  RunReader runs_;
  bool are_codes_;
  uint32_t held_ = 0;
};

// DELTA_BINARY_PACKED. Each lane unpacks one difference, and the warp adds them up.
class DeltaValues {
 public:
  LAKESIFT_PORTABLE explicit DeltaValues(ByteSpan bytes) : in_(bytes) {
    const uint64_t block_size = in_.Varint();
    const uint64_t parts = in_.Varint();
    left_ = static_cast<uint32_t>(Least<uint64_t>(in_.Varint(), UINT32_MAX));
    // The first value is read as a miniblock of its own: one difference from zero, in no bits.
    least_ = in_.ZigZag();
    if (parts == 0 || parts > block_size || block_size > UINT32_MAX) {
      in_.Fail();
      return;
    }
    parts_ = parts_used_ = static_cast<uint32_t>(parts);
    part_size_ = static_cast<uint32_t>(block_size) / parts_;
    if (part_size_ * parts_ != block_size || part_size_ % 8 != 0) in_.Fail();
  }

  LAKESIFT_PORTABLE Fault Advance(const Warp& warp, uint32_t count, uint32_t pick) {
    if (count > left_) in_.Fail();
    uint64_t difference = 0;
    for (uint32_t done = 0; done < count && !in_.failed();) {
      if (used_ == length_) {
        StartMiniblock();
        continue;
      }
      const uint32_t step = Least(count - done, length_ - used_);
      if (warp.lane >= done && warp.lane - done < step)
        difference = least_ + LoadPacked(in_.bytes(), packed_, width_, used_ + warp.lane - done);
      done += step;
      used_ += step;
      left_ -= step;
    }
    if (in_.failed()) return Fault::kDelta;
    const uint64_t value = last_ + warp.SumUpTo(difference);
    last_ = warp.From(kLanes - 1, value);
    held_ = warp.From(pick, value);
    return Fault::kNone;
  }

  LAKESIFT_PORTABLE Fault Store(const EncodedPage& page, uint32_t cell) const {
    StoreInteger(page, cell, SignExtended(held_, page.type.stored_width));
    return Fault::kNone;
  }

 private:
  LAKESIFT_PORTABLE void StartMiniblock() {
    if (parts_used_ == parts_) {
      least_ = in_.ZigZag();
      widths_ = in_.Skip(parts_);
      parts_used_ = 0;
    }
    if (in_.failed()) return;
    width_ = in_.bytes()[widths_ + parts_used_++];
    if (width_ > 64) in_.Fail();
    length_ = Least(part_size_, left_);
    used_ = 0;
    // Only the last miniblock is short, so its padding, which some writers omit, is never needed.
    packed_ = in_.Skip((uint64_t{length_} * width_ + 7) / 8);
  }

  ByteCursor in_;
  uint32_t left_ = 0;  // Values in the page.
  uint32_t parts_ = 0;
  uint32_t part_size_ = 0;

  uint64_t least_ = 0;  // Of the block's differences.
  uint32_t widths_ = 0;
  uint32_t parts_used_ = 0;

  uint32_t packed_ = 0;
  uint32_t width_ = 0;
  uint32_t length_ = 1;
  uint32_t used_ = 0;

  uint64_t last_ = 0;
  uint64_t held_ = 0;
};

}  // namespace lakesift::cuda
