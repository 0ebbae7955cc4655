#pragma once

#include <array>

#include "base/bits.h"
#include "simd/shuffle.h"

// The offsets that sequences remember.
namespace lakesift::zstd {

// The last three offsets. They share a vector, since the quick loop has no registers to spare.
class RecentOffsets {
 public:
  // A stored offset of 1 to 3 names a recent one, and others are 3 too high. Either kind becomes
  // the most recent. Gives 0 for "one less than the last", which Decrement then takes.
  // `MayBeOften` says that the first kind is too common to branch on.
  template <bool MayBeOften>
  size_t Use(size_t stored, size_t literals) {
    lanes_[3] = stored - 3;
    if (!MayBeOften && stored > 3) [[likely]] {
      lanes_ = __builtin_shufflevector(lanes_, lanes_, 3, 0, 1, 2);
      return stored - 3;
    }
    const size_t lane = std::min<size_t>(stored - (literals != 0 ? 1 : 0), 3);
    lanes_ = reinterpret_cast<Lanes>(simd::Shuffled(reinterpret_cast<simd::Bytes16>(lanes_),
                                                    Load<simd::Bytes16>(&kToFront[lane])));
    return lanes_[0];
  }

  size_t Decrement() { return lanes_[0] = lanes_[1] - 1; }

 private:
  using Lanes [[gnu::vector_size(16)]] = uint32_t;

  // By lane: the order that moves it to the front.
  static constexpr auto kToFront = [] {
    std::array<std::array<uint8_t, 16>, 4> orders{};
    for (size_t lane = 0; lane < 4; ++lane) {
      for (size_t i = 0; i < 16; ++i)
        orders[lane][i] = i < 4 ? 4 * lane + i : i / 4 <= lane ? i - 4 : i;
    }
    return orders;
  }();

  Lanes lanes_ = {1, 4, 8, 0};
};

}  // namespace lakesift::zstd
