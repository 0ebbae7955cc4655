#include "codec/zstd/sequence_tables.h"

#include "codec/zstd/bits.h"

namespace lakesift::zstd {
namespace {

using Meanings = std::array<FseState, 64>;

struct FieldCode {
  size_t most_log;
  size_t symbols;
  Meanings meanings;
  Distribution predefined;
};

constexpr FseState Meaning(Field field, uint32_t leading, uint8_t extra_bits) {
  const MeaningPlace place = kMeaningPlaces[field];
  const uint32_t word = uint32_t{extra_bits} << place.count_shift | leading << place.leading_shift;
  const size_t excess = field == kOffset ? INT8_MAX - kMostQuickExtraBits : 0;
  return {.all_bits = extra_bits,
          .meaning = {static_cast<uint8_t>(word >> 8), static_cast<uint8_t>(word >> 16),
                      static_cast<uint8_t>(word >> 24)},
          .extra_bits = static_cast<uint8_t>(extra_bits + excess)};
}

// Each symbol's values follow those of the one before. The first `plain` have no extra bits.
constexpr Meanings Lengths(Field field, size_t plain, std::initializer_list<uint8_t> extra_bits) {
  Meanings meanings{};
  uint32_t least = 0;
  for (size_t symbol = 0; symbol < plain + extra_bits.size(); ++symbol) {
    const uint8_t bits = symbol < plain ? 0 : extra_bits.begin()[symbol - plain];
    meanings[symbol] = Meaning(field, least >> bits, bits);
    least += 1U << bits;
  }
  return meanings;
}

constexpr Meanings Offsets() {
  Meanings meanings{};
  for (uint8_t bits = 0; bits < 32; ++bits) meanings[bits] = Meaning(kOffset, 0, bits);
  return meanings;
}

// By Field, from section 3.1.1.3.2 of RFC 8878.
// clang-format off
constexpr FieldCode kCodes[] = {
    {9, 36,
     Lengths(kLiteralLength, 16,
             {1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}),
     {6, 36, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1,
              1, 1, 1, -1, -1, -1, -1}}},
    {8, 32,
     Offsets(),
     {5, 29, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1,
              -1, -1}}},
    {9, 53,
     Lengths(kMatchLength, 32,
             {1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}),
     {6, 53, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
              1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}}},
};
// clang-format on

enum Mode : uint8_t { kPredefined, kOneSymbol, kDescribed, kAsBefore };

Distribution DistributionOf(const FieldCode& code, size_t mode, std::span<const uint8_t>& section) {
  if (mode == kPredefined) return code.predefined;
  if (mode == kDescribed) return ReadDistribution(section, code.most_log, code.symbols);
  Distribution single{.symbols = TakeNumber(section, 1) + 1};
  Require(single.symbols <= code.symbols);
  single.counts[single.symbols - 1] = 1;
  return single;
}

}  // namespace

void SequenceTables::Read(std::span<const uint8_t>& section) {
  const size_t modes = TakeNumber(section, 1);
  Require(modes % 4 == 0);
  for (const Field field : {kLiteralLength, kOffset, kMatchLength}) {
    const size_t mode = modes >> (6 - 2 * field) & 3;
    if (mode == kAsBefore) {
      Require(is_known[field]);
      continue;
    }
    const Distribution distribution = DistributionOf(kCodes[field], mode, section);
    BuildStates(distribution, kCodes[field].meanings.data(), states[field].data());
    logs[field] = distribution.log;
    is_known[field] = true;
  }
}

}  // namespace lakesift::zstd
