#include "codec/zstd/fse.h"

#include <cstring>

#include "codec/zstd/bits.h"

namespace lakesift::zstd {

Distribution ReadDistribution(std::span<const uint8_t>& input, size_t most_log,
                              size_t most_symbols) {
  // No description is this long, and a copy can be read past its end.
  std::array<uint8_t, 128> bytes{};
  std::copy_n(input.begin(), std::min(input.size(), bytes.size()), bytes.begin());
  size_t position = 0;
  const auto peek = [&](size_t count) {
    Require(position / 8 + 4 <= bytes.size());
    return Load<uint32_t>(bytes.data() + position / 8) >> position % 8 & ((1U << count) - 1);
  };

  Distribution result{.log = 5 + size_t{peek(4)}};
  position = 4;
  Require(result.log <= most_log);
  for (uint32_t left = 1U << result.log; left > 0;) {
    Require(result.symbols < most_symbols);
    // A value from 0 to left + 1, where the lowest ones take a bit less.
    const size_t width = std::bit_width(left + 1);
    const uint32_t half = 1U << (width - 1);
    const uint32_t short_values = 2 * half - left - 2;
    const uint32_t bits = peek(width);
    const bool is_short = bits % half < short_values;
    const uint32_t value = is_short ? bits % half : bits - (bits >= half ? short_values : 0);
    position += is_short ? width - 1 : width;
    result.counts[result.symbols++] = static_cast<int16_t>(value - 1);
    left -= value == 0 ? 1 : value - 1;
    for (uint32_t zeros = value == 1 ? 3 : 0; zeros == 3; position += 2)
      result.symbols += zeros = peek(2);
  }
  Take(input, CeilDiv(position, 8));
  return result;
}

void BuildStates(const Distribution& distribution, const FseState* meanings, FseState* states) {
  const size_t size = size_t{1} << distribution.log;
  std::array<uint8_t, (1 << kMostFseLog) + 8> in_order;
  std::array<uint8_t, 1 << kMostFseLog> symbols;
  std::array<uint16_t, 64> next_rank;
  size_t usual = 0;
  size_t first_rare = size;
  for (size_t symbol = 0; symbol < distribution.symbols; ++symbol) {
    const int count = distribution.counts[symbol];
    next_rank[symbol] = std::abs(count);
    if (count < 0) symbols[--first_rare] = symbol;
    for (int i = 0; i < count; i += 8)
      std::memset(&in_order[usual + i], static_cast<int>(symbol), 8);
    usual += std::max(count, 0);
  }

  const size_t step = size / 2 + size / 8 + 3;
  for (size_t i = 0, state = 0; i < usual; state = (state + step) & (size - 1)) {
    if (state < first_rare) symbols[state] = in_order[i++];
  }

  for (size_t state = 0; state < size; ++state) {
    const uint32_t rank = next_rank[symbols[state]]++;
    const uint64_t bits = distribution.log - (31 ^ __builtin_clz(rank));
    // In one addition: `bits` to `all_bits` and `state_bits`, and `next`.
    Store(states + state, Load<uint64_t>(meanings + symbols[state]) + bits + (bits << 48) +
                              (((uint64_t{rank} << bits) - size) << 32));
  }
}

}  // namespace lakesift::zstd
