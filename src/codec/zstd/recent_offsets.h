#pragma once

#include <algorithm>
#include <array>

#include "base/bits.h"
#include "simd/shuffle.h"

// The offsets that sequences remember.
namespace lakesift::zstd {

// The last three offsets. They share a vector, so that choosing one takes no branch.
class RecentOffsets {
 public:
  // A stored offset of 1 to 3 names a recent one, and others are 3 too high.
  static constexpr uint32_t NewOffset(uint32_t stored) { return stored - 3; }
  static constexpr uint32_t Choice(uint32_t stored, uint32_t literals) {
    return std::min(stored - std::min(literals, 1U), 3U) * sizeof(Lanes);
  }

  // Gives the offset that is chosen, which becomes the most recent.
  uint32_t Use(size_t choice, uint32_t new_offset) {
    lanes_[3] = new_offset;
    lanes_ = reinterpret_cast<Lanes>(simd::Shuffled(reinterpret_cast<simd::Bytes16>(lanes_),
                                                    Load<simd::Bytes16>(&kToFront[choice])));
    return lanes_[0];
  }

  // A new offset of 0 stands for one less than the last. This puts that in its place.
  size_t Decrement() { return lanes_[0] = lanes_[1] - 1; }

 private:
  using Lanes [[gnu::vector_size(16)]] = uint32_t;

  // From each choice on: the order that moves its lane to the front.
  alignas(64) static constexpr auto kToFront = [] {
    std::array<uint8_t, 4 * sizeof(Lanes)> orders{};
    for (size_t lane = 0; lane < 4; ++lane) {
      for (size_t i = 0; i < 16; ++i)
        orders[lane * sizeof(Lanes) + i] = i < 4 ? 4 * lane + i : i / 4 <= lane ? i - 4 : i;
    }
    return orders;
  }();

  Lanes lanes_ = {1, 4, 8, 0};
};

}  // namespace lakesift::zstd
