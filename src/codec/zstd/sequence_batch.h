#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "codec/zstd/recent_offsets.h"
#include "codec/zstd/sequence_tables.h"

namespace lakesift::zstd {

// A quick copy is one move of literals and one of a match. Wide moves cost more, since they cross
// more cache lines.
inline constexpr uint32_t kNarrowMove = 16;
inline constexpr uint32_t kWideMove = 32;

// Sequences between their reading and their copying, with an array for each member.
struct SequenceBatch {
  static constexpr size_t kMostQuick = 128;
  // There is room for one that is appended, and each array starts a cache line.
  using Numbers = std::array<uint32_t, kMostQuick + 16>;

  // Makes a batch of the first `read` meanings. `produced` bytes of output come before it.
  // Compilers turn the loop into vector instructions.
  void Resolve(size_t read, size_t produced) {
    // The first offsets to be recent, of which 8 is the largest, have never been checked.
    const uint32_t reach = produced < 8 ? 0 : std::min<size_t>(produced, INT32_MAX);
    // Batches are like their neighbours, and a wrong guess costs about twenty wide moves.
    const uint32_t most = 20 * beyond_narrow > count ? kWideMove : kNarrowMove;
    uint32_t all_literals = 0;
    uint32_t all_matches = 0;
    uint32_t wide = 0;
    for (size_t i = 0; i < read; ++i) {
      const uint32_t meaning = meanings[i];
      uint32_t extra = extra_bits[i];
      const auto take = [&](Field field) {
        const uint32_t bits = kMeaningPlaces[field].ExtraBits(meaning);
        const uint32_t rest = extra >> bits;
        return std::exchange(extra, rest) +
               ((kMeaningPlaces[field].Leading(meaning) - rest) << bits);
      };
      const uint32_t literal = take(kLiteralLength);
      const uint32_t match = take(kMatchLength) + kShortestMatch;
      const uint32_t stored_offset = take(kOffset);
      const uint32_t longer = std::max(literal, match);
      Set(i, literal, match, stored_offset);
      const uint32_t far = stored_offset > reach ? kNeverQuick : 0;
      least_quick_offsets[i] = (longer > most ? kNeverQuick : match) | far;
      all_literals += literal;
      all_matches += match;
      wide += longer > kNarrowMove ? 1 : 0;
    }
    count = read;
    width = most;
    literal_bytes = all_literals;
    match_bytes = all_matches;
    beyond_narrow = wide;
  }

  // Takes the stored values, by Field.
  void Append(const std::array<uint32_t, 3>& values) {
    Set(count, values[kLiteralLength], values[kMatchLength] + kShortestMatch, values[kOffset]);
    least_quick_offsets[count] = kNeverQuick;
    literal_bytes += literals[count];
    match_bytes += matches[count++];
  }

  // As they are read: the sum of a sequence's states, and the stream from its last extra bit on.
  alignas(64) Numbers meanings;
  Numbers extra_bits;

  Numbers literals;
  Numbers matches;
  Numbers choices;  // This and the next are for RecentOffsets::Use.
  Numbers new_offsets;
  // With an offset of at least this, a sequence lies within the output and takes two moves.
  Numbers least_quick_offsets;

  size_t count = 0;
  size_t width = kNarrowMove;  // Of the moves.
  size_t literal_bytes = 0;
  size_t match_bytes = 0;
  size_t beyond_narrow = 0;

 private:
  // An offset is stored 3 too high, so none reaches this.
  static constexpr uint32_t kNeverQuick = UINT32_MAX;

  void Set(size_t i, uint32_t literal, uint32_t match, uint32_t stored_offset) {
    literals[i] = literal;
    matches[i] = match;
    choices[i] = RecentOffsets::Choice(stored_offset, literal);
    new_offsets[i] = RecentOffsets::NewOffset(stored_offset);
  }
};

}  // namespace lakesift::zstd
