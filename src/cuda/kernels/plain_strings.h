#pragma once

#include "cuda/kernels/convert.h"

namespace lakesift::cuda {

// A reader as in encodings.h, for values that are each led by their length.
//
// Stepping from one to the next is a chain of loads. But a length ends in a zero byte, and text has
// none, so the warp guesses many starts at once, and keeps those that follow from each other.
class PlainStrings {
 public:
  LAKESIFT_PORTABLE explicit PlainStrings(ByteSpan bytes) : in_(bytes) {}

  LAKESIFT_PORTABLE Fault Advance(const Warp& warp, uint32_t count, uint32_t pick) {
    uint32_t done = 0;
    for (bool pays = poor_guesses_ < kMostPoorGuesses; pays && count - done >= kWorthGuessing;) {
      const uint32_t taken = TakeGuessed(warp, count - done, pick - done);
      done += taken;
      pays = taken >= kWorthGuessing;
      poor_guesses_ = pays ? 0 : poor_guesses_ + 1;
    }
    for (; done < count; ++done) {
      const uint32_t size = in_.Number(4);
      const uint32_t first = in_.Skip(size);
      if (done != pick) continue;
      first_ = first;
      size_ = size;
    }
    return in_.failed() ? Fault::kValuesEnd : Fault::kNone;
  }

  LAKESIFT_PORTABLE Fault Store(const EncodedPage& page, uint32_t cell) const {
    return StoreValue(page, cell, {in_.bytes().Slice(first_, size_), size_});
  }

 private:
  static constexpr uint32_t kWorthGuessing = 8;  // Values.
  // After so many in a row, the page's values are taken to be long or binary.
  static constexpr uint32_t kMostPoorGuesses = 4;
  static constexpr uint32_t kBytesPerLane = 32;

  // A bit for each of this lane's bytes that is three before a zero and four before another byte.
  LAKESIFT_PORTABLE static uint32_t MarkLikelyStarts(const Warp& warp, ByteSpan bytes) {
    const uint32_t first = warp.lane * kBytesPerLane + 3;
    uint64_t zeros = 0;
    LAKESIFT_UNROLL
    for (uint32_t i = 0; i <= kBytesPerLane; ++i) {
      if (first + i >= bytes.size || bytes[first + i] == 0) zeros |= uint64_t{1} << i;
    }
    return static_cast<uint32_t>(zeros & ~zeros >> 1) | (warp.lane == 0 ? 1 : 0);
  }

  // Where the lanes' marks, taken together, have as many before them as this lane has lanes.
  // UINT32_MAX if there are too few.
  LAKESIFT_PORTABLE static uint32_t OwnMark(const Warp& warp, uint32_t marks) {
    const auto so_far = static_cast<uint32_t>(warp.SumUpTo(CountBits(marks)));
    uint32_t owner = 0;
    LAKESIFT_UNROLL
    for (uint32_t step = kLanes / 2; step > 0; step /= 2) {
      if (warp.From(owner + step - 1, so_far) <= warp.lane) owner += step;
    }
    uint32_t left = warp.From(owner, marks);
    const uint32_t before = warp.From(owner, so_far) - CountBits(left);
    for (uint32_t i = before; i < warp.lane && left != 0; ++i) left &= left - 1;
    return left == 0 ? UINT32_MAX : owner * kBytesPerLane + FirstBit(left);
  }

  // Steps over up to `most` values, as far as the guesses are right, and returns how many.
  LAKESIFT_PORTABLE uint32_t TakeGuessed(const Warp& warp, uint32_t most, uint32_t pick) {
    const uint32_t start = OwnMark(warp, MarkLikelyStarts(warp, in_.rest()));
    ByteCursor own(in_.rest());
    own.Skip(start);
    const uint32_t size = own.Number(4);
    own.Skip(size);
    const uint32_t end_before = warp.From(warp.lane - 1, own.position());
    const bool is_right =
        warp.lane < most && !own.failed() && (warp.lane == 0 || start == end_before);
    const uint32_t wrong = warp.Ballot(!is_right);
    const uint32_t taken = wrong == 0 ? kLanes : FirstBit(wrong);
    if (taken == 0) return 0;

    const uint32_t picked_start = warp.From(pick, start);
    const uint32_t picked_size = warp.From(pick, size);
    if (pick < taken) {
      first_ = in_.position() + picked_start + 4;
      size_ = picked_size;
    }
    in_.Skip(warp.From(taken - 1, own.position()));
    return taken;
  }

  ByteCursor in_;
  uint32_t first_ = 0;
  uint32_t size_ = 0;
  uint32_t poor_guesses_ = 0;
};

}  // namespace lakesift::cuda
