#include "codec/snappy.h"

#include <array>

#include "base/bits.h"
#include "codec/move.h"

// A block is its size as a varint, then elements. The low two bits of an element's first byte, its
// tag, say whether it is a literal or a copy of earlier output, and how long that copy's offset is.
namespace lakesift {
namespace {

enum Kind : uint8_t { kLiteral, kShortCopy, kCopy, kFarCopy };

// The quick loop moves this much for an element, and needs room for that on both sides.
constexpr size_t kMostQuickLength = 64;
constexpr size_t kMargin = kMostQuickLength + 8;

struct TagInfo {
  uint32_t offset_mask;  // The bits of the next bytes that belong to the offset.
  uint32_t offset_high;  // The bits of the offset that the tag holds.
  uint32_t length;
  // An offset below this overlaps the output. None reaches it in elements that are never quick.
  uint32_t least_offset;
};

constexpr auto kTags = [] {
  std::array<TagInfo, 256> tags{};
  for (unsigned tag = 0; tag < tags.size(); ++tag) {
    const unsigned kind = tag & 3;
    const unsigned length = kind == kShortCopy ? 4 + (tag >> 2 & 7) : 1 + (tag >> 2);
    if (kind == kLiteral) tags[tag] = {0, 0, length, length <= 60 ? 0 : UINT32_MAX};
    if (kind == kShortCopy) tags[tag] = {0xFF, tag >> 5 << 8, length, length};
    if (kind == kCopy) tags[tag] = {0xFFFF, 0, length, length};
    if (kind == kFarCopy) tags[tag] = {0, 0, length, UINT32_MAX};
  }
  return tags;
}();

class Decoder {
 public:
  Decoder(std::span<const uint8_t> input, std::span<uint8_t> output)
      : in_(input.data()),
        in_end_(in_ + input.size()),
        begin_(output.data()),
        out_(begin_),
        out_end_(begin_ + output.size()) {}

  std::optional<size_t> Run(size_t wanted) {
    const std::optional<uint64_t> size = ReadSize();
    if (!size || *size > room()) return std::nullopt;
    out_end_ = begin_ + *size;
    uint8_t* const stop = begin_ + std::min<uint64_t>(wanted, *size);
    while (out_ < stop) {
      if (left() > kMargin && room() > kMargin) DecodeQuickly(std::min(stop, out_end_ - kMargin));
      if (out_ < stop && !DecodeCarefully()) return std::nullopt;
    }
    if (out_ == out_end_ && left() > 0) return std::nullopt;
    return out_ - begin_;
  }

 private:
  size_t left() const { return in_end_ - in_; }
  size_t room() const { return out_end_ - out_; }

  std::optional<uint64_t> ReadSize() {
    uint64_t size = 0;
    for (int shift = 0; shift < 35 && left() > 0; shift += 7) {
      size |= uint64_t{*in_ & 0x7FU} << shift;
      if (*in_++ < 0x80) return size;
    }
    return std::nullopt;
  }

  // Notes, for each of the next bytes, how long an element is if it starts there. Finding the next
  // element then takes one load, and that chain is what bounds the quick loop.
  void MeasureWindow() {
    using Lanes [[gnu::vector_size(16)]] = uint8_t;
    window_ = in_;
    window_size_ = std::min(sizes_.size(), left() - kMargin);
    for (size_t i = 0; i < window_size_; i += sizeof(Lanes)) {
      const auto tags = Load<Lanes>(in_ + i);
      const Lanes kinds = tags & 3;
      Store(sizes_.data() + i, (kinds == 0 ? (tags >> 2) + 1 : kinds) + 1);
    }
  }

  // Takes common elements until `stop`, the end of a window or an uncommon one. Literals and
  // copies alternate unpredictably, so both are one move from a source chosen without a branch.
  void DecodeQuickly(const uint8_t* stop) {
    if (in_ >= window_ + window_size_) MeasureWindow();
    const uint8_t* const window = window_;
    const size_t end = window_size_;
    const uint8_t* const begin = begin_;
    uint8_t* out = out_;
    size_t at = in_ - window;
    for (; at < end && out < stop; at += sizes_[at]) {
      const TagInfo& info = kTags[window[at]];
      const size_t offset = (Load<uint32_t>(window + at + 1) & info.offset_mask) | info.offset_high;
      if (offset < info.least_offset || offset > static_cast<size_t>(out - begin)) [[unlikely]]
        break;
      const size_t length = info.length;
      const uint8_t* source = Choose(offset, out - offset, window + at + 1);
      Move<32, 16>(out, source);
      if (length > 32) [[unlikely]]
        Move<32, 16>(out + 32, source + 32);
      out += length;
    }
    in_ = window + at;
    out_ = out;
  }

  // `condition != 0 ? a : b`, in a form that compilers do not turn into a branch.
  template <typename T, typename U>
  static U Choose(size_t condition, T a, U b) {
#ifdef __x86_64__
    asm("test %1, %1\n\tcmovne %2, %0" : "+r"(b) : "r"(condition), "r"(static_cast<U>(a)) : "cc");
    return b;
#else
    return condition != 0 ? a : b;
#endif
  }

  // Takes one element of any kind, with every check.
  bool DecodeCarefully() {
    if (left() == 0) return false;
    const uint8_t tag = *in_++;
    const unsigned kind = tag & 3;
    uint64_t length = kTags[tag].length;
    const size_t extra_size = kind == kLiteral   ? std::max<size_t>(length, 60) - 60
                              : kind == kFarCopy ? 4
                                                 : kind;
    if (extra_size > left()) return false;
    uint64_t extra = 0;
    for (size_t i = 0; i < extra_size; ++i) extra |= uint64_t{*in_++} << (8 * i);
    if (kind != kLiteral) return CopyBack(extra | kTags[tag].offset_high, length);

    if (extra_size > 0) length = extra + 1;
    if (length > left() || length > room()) return false;
    std::memcpy(out_, in_, length);
    in_ += length;
    out_ += length;
    return true;
  }

  bool CopyBack(uint64_t offset, size_t length) {
    if (offset == 0 || offset > static_cast<size_t>(out_ - begin_) || length > room()) return false;
    const uint8_t* source = out_ - offset;
    uint8_t* const end = out_ + length;
    if (room() > length + 16) {
      // A copy that overlaps its output repeats a pattern, which doubles with each step.
      for (; out_ < end && out_ - source < 16; out_ += out_ - source) Move<16>(out_, source);
      for (; out_ < end; out_ += 16, source += 16) Move<16>(out_, source);
    } else {
      while (out_ < end) *out_++ = *source++;
    }
    out_ = end;
    return true;
  }

  const uint8_t* in_;
  const uint8_t* in_end_;
  uint8_t* begin_;
  uint8_t* out_;
  uint8_t* out_end_;
  const uint8_t* window_ = in_;
  size_t window_size_ = 0;
  std::array<uint8_t, 1024> sizes_;
};

}  // namespace

std::optional<size_t> SnappyDecompress(std::span<const uint8_t> input, std::span<uint8_t> output,
                                       size_t wanted) {
  return Decoder(input, output).Run(wanted);
}

}  // namespace lakesift
