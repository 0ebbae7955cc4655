#pragma once

#include "cuda/kernels/bytes.h"

namespace lakesift::cuda {

// The hybrid of run-length encoding and bit packing. Every lane steps through the same runs.
class RunReader {
 public:
  LAKESIFT_PORTABLE RunReader(ByteSpan bytes, uint32_t width) : in_(bytes), width_(width) {
    if (width > 32) in_.Fail();
  }

  LAKESIFT_PORTABLE bool failed() const { return in_.failed(); }

  // Steps over `count` values, and returns the one at `pick` among them, if there is one.
  LAKESIFT_PORTABLE uint32_t Read(uint32_t count, uint32_t pick) {
    uint32_t value = 0;
    for (uint32_t done = 0; done < count && !failed();) {
      if (used_ == length_) {
        StartRun();
        continue;
      }
      const uint32_t step = Least(count - done, length_ - used_);
      if (pick >= done && pick - done < step) {
        value =
            is_packed_ ? LoadPacked(in_.bytes(), content_, width_, used_ + pick - done) : content_;
      }
      done += step;
      used_ += step;
    }
    return value;
  }

 private:
  LAKESIFT_PORTABLE void StartRun() {
    const uint64_t header = in_.Varint();
    uint64_t length = Least<uint64_t>(header >> 1, UINT32_MAX);
    is_packed_ = (header & 1) != 0;
    if (is_packed_) {
      // Some writers cut the last group of eight short.
      const uint64_t size = Least<uint64_t>(length * width_, in_.left());
      length = size == length * width_ ? length * 8 : size * 8 / width_;
      content_ = in_.Skip(size);
    } else {
      content_ = in_.Number((width_ + 7) / 8);
    }
    length_ = static_cast<uint32_t>(Least<uint64_t>(length, UINT32_MAX));
    used_ = 0;
  }

  ByteCursor in_;
  uint32_t width_;
  uint32_t length_ = 0;
  uint32_t used_ = 0;
  uint32_t content_ = 0;  // The repeated value, or where the packed ones start.
  bool is_packed_ = false;
};

}  // namespace lakesift::cuda
