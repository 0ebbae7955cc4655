#include "format/orc/encoding/varints.h"

#include <array>

#include "simd/kernels.h"
#include "simd/packing.h"

namespace lakesift::orc {
namespace {

constexpr size_t kLongestVarint = 19;

// Finding where many varints end at once lets each be decoded, or passed, without the others.
class Block {
 public:
  // Takes up to `most` varints from `in`: those that lie whole in its chunk, which may be none.
  Block(Stream& in, uint64_t most) : in_(in) {
    const std::span<const uint8_t> bytes = in.Peek();
    const size_t size = std::min<uint64_t>({bytes.size(), kMostBytes, 4 * most + kLongestVarint});
    bytes_ = bytes.data();
    starts_[0] = 0;
    count_ = std::min<uint64_t>(most, simd::ListVarintEnds(bytes_, size, &starts_[1]));
    in.Skip(starts_[count_]);
  }

  size_t count() const { return count_; }

  // `wanted` has a row for each of them.
  void Decode(const Selection& wanted, Int128* out) const {
    if (starts_[count_] <= count_ * sizeof(uint32_t)) {
      std::array<uint32_t, kMostBytes> words;
      size_t count = 0;
      wanted.ForEachOffset([&](size_t i) { words[count++] = Load<uint32_t>(bytes_ + starts_[i]); });
      if (simd::DecodeShortVarints(words.data(), count, reinterpret_cast<uint8_t*>(out))) return;
    }
    wanted.ForEachOffset(
        [&](size_t i) { *out++ = DecodeOne(bytes_ + starts_[i], starts_[i + 1] - starts_[i]); });
  }

 private:
  static constexpr size_t kMostBytes = 4096;

  Int128 DecodeOne(const uint8_t* bytes, size_t size) const {
    if (size <= 8)
      return static_cast<int64_t>(FromZigZag(simd::JoinVarint(Load<uint64_t>(bytes), size)));
    if (size > kLongestVarint || (size == kLongestVarint && bytes[size - 1] > 3))
      in_.FailHere("a decimal has more than 38 digits");
    UInt128 value = 0;
    while (size-- > 0) value = value << 7 | (bytes[size] & 0x7F);
    return static_cast<Int128>(FromZigZag(value));
  }

  const Stream& in_;
  const uint8_t* bytes_;
  size_t count_;
  std::array<uint16_t, 1 + kMostBytes + kPadding> starts_;
};

// For one that spans chunks.
Int128 ReadOne(Stream& in) { return static_cast<Int128>(FromZigZag(in.ReadVarint<UInt128>())); }

}  // namespace

void SkipVarints(Stream& in, uint64_t count) {
  while (count > 0) {
    const size_t passed = Block(in, count).count();
    if (passed == 0) ReadOne(in);
    count -= std::max<size_t>(passed, 1);
  }
}

void ReadVarints(Stream& in, const Selection& rows, Int128* out) {
  for (RowRange left = rows.window(); !left.empty();) {
    const Block block(in, left.size());
    const Selection part =
        rows.Slice({left.begin, left.begin + std::max<size_t>(block.count(), 1)});
    if (block.count() > 0) {
      block.Decode(part, out);
    } else if (const Int128 value = ReadOne(in); !part.empty()) {
      *out = value;
    }
    out += part.count();
    left.begin = part.window().end;
  }
}

}  // namespace lakesift::orc
