#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace lakesift::zstd {

inline constexpr size_t kMostFseLog = 9;

// How many of a table's 2^log states each symbol has. -1 stands for one, of a very rare symbol.
struct Distribution {
  size_t log = 0;
  size_t symbols = 0;
  std::array<int16_t, 64> counts{};
};

// Takes its description from the front of `input`. Requires most_symbols <= 64.
Distribution ReadDistribution(std::span<const uint8_t>& input, size_t most_log,
                              size_t most_symbols);

// A state of a finite state entropy decoder. It takes `state_bits` of the stream, which are added
// to `next` to give the next state, and `extra_bits`, which complete its value. The members are so
// laid out that the sum of a sequence's three states, as words, describes it (sequence_tables.h).
struct FseState {
  uint8_t all_bits;
  std::array<uint8_t, 3> meaning;
  uint16_t next;
  uint8_t state_bits;
  uint8_t extra_bits;
};

// Fills 2^log states. `meanings` has one for each symbol, without its `state_bits` and `next`.
void BuildStates(const Distribution& distribution, const FseState* meanings, FseState* states);

}  // namespace lakesift::zstd
