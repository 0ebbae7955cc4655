#include "codec/snappy.h"

#include <array>

#include "base/bits.h"
#include "codec/move.h"

// A block is its size as a varint, then elements. The low two bits of an element's first byte, its
// tag, say whether it is a literal or a copy of earlier output, and how long that copy's offset is.
namespace lakesift {
namespace {

enum Kind : uint8_t { kLiteral, kShortCopy, kCopy, kFarCopy };

// The quick loop moves up to this much for an element, and needs room for two on both sides.
constexpr size_t kMostQuickLength = 64;
constexpr size_t kMargin = 2 * kMostQuickLength + 16;
constexpr size_t kWindow = 1024;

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
      if (left() > kMargin && room() > kMargin) DecodeWindow(std::min(stop, out_end_ - kMargin));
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

  // Notes, for each of the next bytes, how long an element is if it starts there, and how long it
  // is together with the following one. Finding the next pair then takes one load, and that chain
  // is what bounds the quick loop.
  void MeasureWindow() {
    using Lanes = simd::Bytes16;
    constexpr Lanes kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const uint8_t* const window = window_ = in_;
    const size_t size = window_size_ = std::min(kWindow, left() - kMargin);
    const auto sizes_at = [&](size_t i) -> Lanes {
      const auto tags = Load<Lanes>(window + i);
      const Lanes kinds = tags & 3;
      return (kinds == 0 ? (tags >> 2) + 1 : kinds) + 1;
    };
    Lanes own = sizes_at(0);
    for (size_t i = 0; i < size; i += sizeof(Lanes)) {
      const Lanes next = sizes_at(i + sizeof(Lanes));
      const Lanes second = kPlaces + own;
      const Lanes pair = own + ((second & 16) == 0 ? simd::Shuffled(own, second & 15)
                                                   : simd::Shuffled(next, second & 15));
      Store(sizes_.data() + i, own);
      Store(pair_sizes_.data() + i, (second & 0xE0) == 0 ? pair : 0);
      own = next;
    }
  }

  void DecodeWindow(const uint8_t* stop) {
    if (in_ >= window_ + window_size_) MeasureWindow();
    // After so much output, every offset of two bytes lies within it.
    if (out_ - begin_ <= UINT16_MAX) {
      has_long_elements_ ? DecodeQuickly<32, true>(stop) : DecodeQuickly<16, true>(stop);
    } else {
      has_long_elements_ ? DecodeQuickly<32, false>(stop) : DecodeQuickly<16, false>(stop);
    }
  }

  // Takes common elements until `stop`, the end of a window or an uncommon one. Literals and
  // copies alternate unpredictably, so both are one move from a source chosen without a branch.
  template <size_t UsualLength, bool IsEarly>
  void DecodeQuickly(const uint8_t* stop) {
    const uint8_t* const window = window_;
    const uint8_t* const begin = begin_;
    uint8_t* out = out_;
    size_t longer = 0;
    const auto take = [&](const uint8_t* element) {
      const TagInfo& info = kTags[*element];
      const size_t offset = (Load<uint32_t>(element + 1) & info.offset_mask) | info.offset_high;
      const size_t length = info.length;
      if (IsEarly && offset > static_cast<size_t>(out - begin)) [[unlikely]]
        return false;
      if (offset < info.least_offset) [[unlikely]] {
        if (offset == 0) return false;
        CopyBack(out, offset, length);
      } else {
        const uint8_t* source = Choose(offset, out - offset, element + 1);
        Move<UsualLength, 16>(out, source);
        if (length > UsualLength) [[unlikely]] {
          Move<kMostQuickLength - UsualLength, 16>(out + UsualLength, source + UsualLength);
          ++longer;
        }
      }
      out += length;
      return true;
    };
    size_t at = in_ - window;
    for (const size_t end = window_size_; at < end && out < stop && take(window + at);) {
      const size_t second = at + sizes_[at];
      const size_t pair_size = pair_sizes_[at];
      if (pair_size == 0) [[unlikely]] {
        at = second;
      } else if (take(window + second)) [[likely]] {
        at += pair_size;
      } else {
        at = second;
        break;
      }
    }
    has_long_elements_ |= longer > kWindow / 32;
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
    if (kind != kLiteral) return TakeCopy(extra | kTags[tag].offset_high, length);

    if (extra_size > 0) length = extra + 1;
    if (length > left() || length > room()) return false;
    std::memcpy(out_, in_, length);
    in_ += length;
    out_ += length;
    return true;
  }

  bool TakeCopy(uint64_t offset, size_t length) {
    if (offset == 0 || offset > static_cast<size_t>(out_ - begin_) || length > room()) return false;
    if (room() > length + 16) {
      CopyBack(out_, offset, length);
    } else {
      for (size_t i = 0; i < length; ++i) out_[i] = (out_ - offset)[i];
    }
    out_ += length;
    return true;
  }

  const uint8_t* in_;
  const uint8_t* in_end_;
  uint8_t* begin_;
  uint8_t* out_;
  uint8_t* out_end_;
  const uint8_t* window_ = in_;
  size_t window_size_ = 0;
  bool has_long_elements_ = false;  // So often that a branch on them costs more than moving more.
  std::array<uint8_t, kWindow> sizes_;
  std::array<uint8_t, kWindow> pair_sizes_;  // Zero if the second starts too far ahead.
};

}  // namespace

std::optional<size_t> SnappyDecompress(std::span<const uint8_t> input, std::span<uint8_t> output,
                                       size_t wanted) {
  return Decoder(input, output).Run(wanted);
}

}  // namespace lakesift
