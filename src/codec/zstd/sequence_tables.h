#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "codec/zstd/fse.h"

namespace lakesift::zstd {

// A sequence copies some literals, and then a match: some earlier output, from an offset.
enum Field : uint8_t { kLiteralLength, kOffset, kMatchLength };

// A field's value is some leading bits, followed by extra bits from the stream. A state's `meaning`
// has the first and the count of the second, where the states of the other fields have zeros.
struct MeaningPlace {
  // These take the low word of a state, or of a sum of states.
  constexpr uint32_t ExtraBits(uint32_t word) const { return word >> count_shift & 31; }
  constexpr uint32_t Leading(uint32_t word) const {
    return leading_mask == 0 ? 1 : word >> leading_shift & leading_mask;
  }

  uint32_t count_shift;
  uint32_t leading_shift;
  uint32_t leading_mask;  // An offset needs none, since it leads with a 1.
};
inline constexpr std::array<MeaningPlace, 3> kMeaningPlaces = {
    {{8, 13, 15}, {27, 0, 0}, {17, 22, 31}}};
inline constexpr uint32_t kShortestMatch = 3;  // Which is stored as 0.

// The `extra_bits` of an offset's state are too high by so much that the sum of a sequence's states
// is negative if it has more than this.
inline constexpr size_t kMostQuickExtraBits = 30;

// The codes of a block's sequences, which later blocks may use again.
struct SequenceTables {
  // Takes their description from the front of `section`.
  void Read(std::span<const uint8_t>& section);
  void Forget() { is_known = {}; }

  std::array<std::array<FseState, 1 << kMostFseLog>, 3> states;
  std::array<size_t, 3> logs;
  std::array<bool, 3> is_known;
};

}  // namespace lakesift::zstd
