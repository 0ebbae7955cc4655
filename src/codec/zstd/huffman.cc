#include "codec/zstd/huffman.h"

#include <cstring>

#include "codec/zstd/bits.h"
#include "codec/zstd/fse.h"

namespace lakesift::zstd {
namespace {

constexpr size_t kMostBits = HuffmanCode::kMostBits;
// A word of input is good for this many look-ups and one more, which need not wait for the next.
constexpr size_t kStepsPerRound = 56 / kMostBits - 1;

using Weights = std::array<uint8_t, 256>;

// Two states take turns on one stream, until it runs out.
size_t ReadCodedWeights(std::span<const uint8_t> input, Weights& weights) {
  constexpr size_t kMostLog = 6;
  static constexpr auto kMeanings = [] {
    std::array<FseState, kMostBits + 1> meanings{};
    for (size_t weight = 0; weight < meanings.size(); ++weight)
      meanings[weight].meaning[0] = weight;
    return meanings;
  }();
  const Distribution distribution = ReadDistribution(input, kMostLog, kMeanings.size());
  std::array<FseState, 1 << kMostLog> states;
  BuildStates(distribution, kMeanings.data(), states.data());

  BackwardBits in(input);
  size_t current = in.Read(distribution.log);
  size_t other = in.Read(distribution.log);
  Require(in.left >= 0);
  size_t count = 0;
  while (in.left >= 0) {
    Require(count + 2 < weights.size());
    const FseState state = states[current];
    weights[count++] = state.meaning[0];
    current = std::exchange(other, state.next + in.Read(state.state_bits));
  }
  weights[count++] = states[current].meaning[0];
  return count;
}

size_t ReadWeights(std::span<const uint8_t>& input, Weights& weights) {
  const size_t header = TakeNumber(input, 1);
  if (header < 128) return ReadCodedWeights(Take(input, header), weights);
  const size_t count = header - 127;
  const std::span<const uint8_t> pairs = Take(input, CeilDiv(count, 2));
  for (size_t i = 0; i < count; ++i) weights[i] = pairs[i / 2] >> (i % 2 == 0 ? 4 : 0) & 15;
  return count;
}

template <typename Step>
void ForEachOfFour(const Step& step) {
  step(0);
  step(1);
  step(2);
  step(3);
}

}  // namespace

struct HuffmanCode::Stream {
  BackwardBits in;
  uint8_t* out;
  uint8_t* end;

  // How many rounds cannot run out of input, or of room for `step_size` bytes a step.
  size_t SafeRounds(size_t step_size) const {
    return std::min<size_t>(std::max<int64_t>(in.left - 8, 0) / 56,
                            (end - out) / (kStepsPerRound * step_size));
  }
};

void HuffmanCode::Read(std::span<const uint8_t>& input) {
  Weights weights;
  size_t count = ReadWeights(input, weights);
  uint32_t total = 0;
  for (size_t i = 0; i < count; ++i) total += 1U << weights[i] >> 1;
  // The last symbol's weight is what completes a power of two.
  const size_t longest = std::bit_width(total);
  Require(total > 0 && longest <= kMostBits && std::has_single_bit((1U << longest) - total));
  weights[count++] = std::bit_width((1U << longest) - total);

  std::array<uint16_t, kMostBits + 2> place{};
  for (size_t i = 0; i < count; ++i) ++place[weights[i] + 1];
  Require(place[2] >= 2);
  const size_t unused = place[1];
  for (size_t weight = 1; weight <= kMostBits; ++weight) place[weight] += place[weight - 1];
  for (size_t i = 0; i < count; ++i)
    by_code_[place[weights[i]]++] = {static_cast<uint8_t>(longest + 1 - weights[i]),
                                     static_cast<uint8_t>(i)};
  symbols_ = count - unused;
  std::memmove(by_code_.data(), by_code_.data() + unused, symbols_ * sizeof(Single));

  Single* entry = singles_.data();
  for (const Single single : std::span(by_code_).first(symbols_)) {
    const size_t copies = size_t{1} << (kMostBits - single.bits);
    const uint64_t four = uint64_t{Load<uint16_t>(&single)} * 0x0001'0001'0001'0001;
    for (size_t i = 0; i < copies; i += 8) Store(entry + i, std::array{four, four});
    entry += copies;
  }
  has_several_ = false;
}

// Codes of one length are followed by the same entries, so those are worked out once.
void HuffmanCode::BuildSeveral() {
  std::array<uint32_t, 1 << (kMostBits - 1)> tails;
  std::array<uint8_t, 1 << (kMostBits - 1)> tail_counts;
  size_t entry = 0;
  size_t bits = 0;
  for (const Single first : std::span(by_code_).first(symbols_)) {
    const size_t copies = size_t{1} << (kMostBits - first.bits);
    if (std::exchange(bits, first.bits) != first.bits) {
      for (size_t i = 0; i < copies; ++i) {
        const Single second = singles_[i << bits];
        const Single third = singles_[(i << bits << second.bits) % several_.size()];
        const uint32_t has_second = bits + second.bits <= kMostBits ? 1 : 0;
        const uint32_t has_third = bits + second.bits + third.bits <= kMostBits ? 1 : 0;
        tails[i] = (bits + has_second * second.bits + has_third * third.bits) |
                   second.symbol << 16 | uint32_t{third.symbol} << 24;
        tail_counts[i] = 1 + has_second + has_third;
      }
    }
    for (size_t i = 0; i < copies; ++i) several_[entry + i] = tails[i] | first.symbol << 8;
    std::copy_n(tail_counts.begin(), copies, several_counts_.begin() + entry);
    entry += copies;
  }
  has_several_ = true;
}

// A look-up waits for the one before it, so the four streams take turns.
template <bool Several>
void HuffmanCode::DecodeTogether(Streams& streams) const {
  const uint8_t* const bytes = streams[0].in.bytes;
  const auto bits_before = [&](size_t s) { return 8 * (streams[s].in.bytes - bytes); };
  for (;;) {
    size_t rounds = SIZE_MAX;
    for (const Stream& stream : streams)
      rounds = std::min(rounds, stream.SafeRounds(Several ? 4 : 1));
    if (rounds == 0) return;
    std::array<uint64_t, 4> left;
    std::array<uint8_t*, 4> out;
    ForEachOfFour([&](size_t s) {
      left[s] = streams[s].in.left + bits_before(s);
      out[s] = streams[s].out;
    });
    std::array<uint64_t, 4> words;
    ForEachOfFour([&](size_t s) { words[s] = WordBefore(bytes, left[s]); });
    for (; rounds > 0; --rounds) {
#pragma GCC unroll 4
      for (size_t step = 0; step < kStepsPerRound; ++step) {
        ForEachOfFour([&](size_t s) {
          const size_t index = words[s] >> (64 - kMostBits);
          // The set bit at the bottom of each word rises by as many bits as are used.
          if (step == 0) words[s] = WordBefore(bytes, left[s]) | 1;
          const uint32_t entry = Several ? several_[index] : Load<uint16_t>(&singles_[index]);
          words[s] <<= entry & 63;
          Store(out[s], static_cast<std::conditional_t<Several, uint32_t, uint8_t>>(entry >> 8));
          out[s] += Several ? several_counts_[index] : 1;
          if (step + 1 == kStepsPerRound) left[s] -= __builtin_ctzll(words[s]);
        });
      }
    }
    ForEachOfFour([&](size_t s) {
      streams[s].in.left = static_cast<int64_t>(left[s]) - bits_before(s);
      streams[s].out = out[s];
    });
  }
}

void HuffmanCode::DecodeAlone(Stream& stream) const {
  BackwardBits in = stream.in;
  for (uint8_t *out = stream.out, *const end = stream.end; out < end;) {
    uint64_t word = in.Peek();
    for (uint8_t* const stop = out + std::min<size_t>(end - out, kStepsPerRound); out < stop;) {
      const Single entry = singles_[word >> (64 - kMostBits)];
      word <<= entry.bits;
      in.left -= entry.bits;
      *out++ = entry.symbol;
    }
  }
  stream.in = in;
}

void HuffmanCode::Decode(std::span<const uint8_t> input, bool has_four_streams,
                         std::span<uint8_t> out, size_t wanted) {
  Require(symbols_ > 0 && (!has_four_streams || out.size() >= 6));
  const auto finish = [&](Stream stream) {
    DecodeAlone(stream);
    Require(stream.in.left == 0);
  };
  if (!has_four_streams) return finish({BackwardBits(input), out.data(), out.data() + out.size()});

  // The larger table pays where two codes usually fit an entry, and there are enough of them.
  const bool uses_several =
      2 * 8 * input.size() < kMostBits * out.size() && (has_several_ || out.size() >= 8192);
  const size_t quarter = CeilDiv(out.size(), 4);
  std::span<const uint8_t> sizes = Take(input, 6);
  const auto next = [&](size_t index) -> Stream {
    return {BackwardBits(Take(input, index < 3 ? TakeNumber(sizes, 2) : input.size())),
            out.data() + index * quarter, out.data() + std::min(out.size(), (index + 1) * quarter)};
  };
  Streams streams = {next(0), next(1), next(2), next(3)};
  const bool needs_few = wanted < quarter / 2;
  if (needs_few) streams[0].end = out.data() + wanted;
  RunTuned([&] {
    if (needs_few) {
      DecodeAlone(streams[0]);
      return Require(streams[0].in.left >= 0);
    }
    if (uses_several && !has_several_) BuildSeveral();
    uses_several ? DecodeTogether<true>(streams) : DecodeTogether<false>(streams);
    for (const Stream& stream : streams) finish(stream);
  });
}

}  // namespace lakesift::zstd
