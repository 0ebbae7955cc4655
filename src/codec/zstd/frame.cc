// Zstandard, as RFC 8878 defines it.

#include "codec/zstd/frame.h"

#include <xxhash.h>

#include <cstring>
#include <memory>

#include "codec/zstd/bits.h"
#include "codec/zstd/huffman.h"
#include "codec/zstd/sequences.h"

namespace lakesift::zstd {
namespace {

using Input = std::span<const uint8_t>;

constexpr size_t kMostBlockBytes = size_t{128} << 10;

// Of blocks and of their literals alike. Only literals can be kCodedAsBefore.
enum Storage : uint8_t { kRaw, kRepeated, kCoded, kCodedAsBefore };

struct FrameHeader {
  std::optional<uint64_t> size;
  bool has_checksum;
};

FrameHeader TakeFrameHeader(Input& input) {
  Require(TakeNumber(input, 4) == 0xFD2F'B528);
  const size_t flags = TakeNumber(input, 1);
  constexpr size_t kReservedOrDictionary = 0b1011;
  Require((flags & kReservedOrDictionary) == 0);
  const bool has_window = (flags & 0x20) == 0;
  // libzstd refuses windows of over 2 GiB.
  if (has_window) Require(TakeNumber(input, 1) >> 3 <= 21);
  FrameHeader header{std::nullopt, (flags & 4) != 0};
  if (const size_t width = size_t{1} << (flags >> 6); width > 1 || !has_window)
    header.size = TakeNumber(input, width) + (width == 2 ? 256 : 0);
  return header;
}

class FrameDecoder {
 public:
  size_t Run(Input input, Output out) {
    const FrameHeader header = TakeFrameHeader(input);
    Require(header.size.value_or(0) <= static_cast<size_t>(out.end - out.begin));
    // Only the whole can be checked.
    if (header.has_checksum) out.stop = out.end;
    input_end_ = input.data() + input.size();
    code_.Forget();
    tables_.Forget();
    for (bool is_last = false; !is_last;) {
      const size_t block = TakeNumber(input, 3);
      is_last = (block & 1) != 0;
      DecodeBlock(block >> 1 & 3, block >> 3, input, out);
      if (out.has_enough()) return out.stop - out.begin;
    }
    const size_t size = out.next - out.begin;
    if (header.has_checksum)
      Require(TakeNumber(input, 4) == (XXH64(out.begin, size, 0) & UINT32_MAX));
    Require(input.empty() && header.size.value_or(size) == size);
    return size;
  }

 private:
  void DecodeBlock(size_t storage, size_t size, Input& input, Output& out) {
    Require(size <= kMostBlockBytes && storage != kCodedAsBefore);
    if (storage == kCoded) {
      Input block = Take(input, size);
      const Input literals =
          TakeLiterals(block, out.stop < out.end ? out.stop - out.next : SIZE_MAX);
      return RunSequences(block, literals, tables_, out);
    }
    Require(size <= static_cast<size_t>(out.end - out.next));
    const size_t wanted = std::min<size_t>(size, out.stop - out.next);
    out.next = storage == kRaw ? std::copy_n(Take(input, size).data(), wanted, out.next)
                               : std::fill_n(out.next, wanted, Take(input, 1)[0]);
  }

  // Only the first `wanted` need be right.
  Input TakeLiterals(Input& block, size_t wanted) {
    Require(!block.empty());
    const size_t storage = block[0] & 3;
    const size_t form = block[0] >> 2 & 3;
    if (storage >= kCoded) {
      const size_t width = form < 2 ? 10 : 6 + 4 * form;
      const uint64_t sizes = TakeNumber(block, (4 + 2 * width) / 8) >> 4;
      const size_t size = sizes & LowBits(width);
      Require(size > 0 && size <= kMostBlockBytes);
      Input coded = Take(block, sizes >> width);
      if (storage == kCoded) code_.Read(coded);
      code_.Decode(coded, form > 0, {literals_.data(), size}, wanted);
      return {literals_.data(), size};
    }
    const size_t size =
        form % 2 == 0 ? TakeNumber(block, 1) >> 3 : TakeNumber(block, 2 + form / 2) >> 4;
    Require(size <= kMostBlockBytes);
    if (storage == kRepeated) {
      std::memset(literals_.data(), Take(block, 1)[0], size);
    } else {
      const Input stored = Take(block, size);
      if (static_cast<size_t>(input_end_ - block.data()) >= kLiteralPadding) return stored;
      std::copy(stored.begin(), stored.end(), literals_.begin());
    }
    return {literals_.data(), size};
  }

  const uint8_t* input_end_;
  HuffmanCode code_;
  SequenceTables tables_;
  std::array<uint8_t, kMostBlockBytes + kLiteralPadding> literals_;
};

}  // namespace

std::optional<size_t> DecompressFrame(Input input, std::span<uint8_t> output, size_t wanted) try {
  thread_local std::unique_ptr<FrameDecoder> decoder;
  if (!decoder) decoder = std::make_unique_for_overwrite<FrameDecoder>();
  uint8_t* const begin = output.data();
  return decoder->Run(
      input, {begin, begin, begin + std::min(wanted, output.size()), begin + output.size()});
} catch (const Declined&) {
  return std::nullopt;
}

}  // namespace lakesift::zstd
