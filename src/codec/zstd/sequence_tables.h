#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "codec/zstd/fse.h"

namespace lakesift::zstd {

// A sequence copies some literals, and then a match: some earlier output, from an offset.
enum Field : uint8_t { kLiteralLength, kOffset, kMatchLength };

// There are two quick loops, which copy this many bytes for every sequence, whatever its lengths.
// A state that may mean more claims more bits than a quick loop has, and so ends it. So does a
// length with extra bits, in the short one.
enum Loop : uint8_t { kShort, kLong };
inline constexpr std::array<size_t, 2> kQuickLiteralBytes = {16, 32};
inline constexpr std::array<size_t, 2> kQuickMatchBytes = {32, 96};
inline constexpr uint8_t kMostQuickBits = 56;

// The codes of a block's sequences, which later blocks may use again.
struct SequenceTables {
  // Takes their description from the front of `section`.
  void Read(std::span<const uint8_t>& section);
  void Forget() { is_known = {}; }

  // What a state of `field` stands for, before its extra bits are added.
  static size_t BaseOf(Field field, const FseState& state) {
    // The two lengths with 16 extra bits are too large for `base`.
    return field == kOffset ? size_t{1} << state.extra_bits
                            : state.base + (state.extra_bits == 16 ? 1 << 16 : 0);
  }

  std::array<std::array<FseState, 1 << kMostFseLog>, 3> states;
  std::array<size_t, 3> logs;
  std::array<bool, 3> is_known;
  // Of 512 sequences, about how many are too long for the short loop or name a recent offset.
  std::array<size_t, 3> unusual;
};

}  // namespace lakesift::zstd
