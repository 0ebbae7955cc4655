#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace lakesift::zstd {

// The code of a block's literals, which later blocks may use again.
class HuffmanCode {
 public:
  static constexpr size_t kMostBits = 11;

  // Takes a description from the front of `input`.
  void Read(std::span<const uint8_t>& input);
  void Forget() { symbols_ = 0; }

  // Fills `out` from one stream or four. Only the first `wanted` literals need be right.
  void Decode(std::span<const uint8_t> input, bool has_four_streams, std::span<uint8_t> out,
              size_t wanted);

 private:
  // The code that a stream starts with.
  struct Single {
    uint8_t bits;
    uint8_t symbol;
  };
  struct Stream;
  using Streams = std::array<Stream, 4>;

  void BuildSeveral();
  template <bool Several>
  void DecodeTogether(Streams& streams) const;
  void DecodeAlone(Stream& stream) const;

  size_t symbols_ = 0;
  bool has_several_ = false;
  std::array<Single, 256> by_code_;  // The longest first.
  // The rest are by the next kMostBits of a stream. An entry of `several_` has the bits of up to
  // three codes in its low byte, and then their symbols.
  std::array<Single, (1 << kMostBits) + 8> singles_;
  std::array<uint32_t, 1 << kMostBits> several_;
  std::array<uint8_t, 1 << kMostBits> several_counts_;
};

}  // namespace lakesift::zstd
