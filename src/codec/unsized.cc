#include "codec/unsized.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <lzma.h>

#include <algorithm>
#include <memory>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "base/fail.h"
#include "base/text.h"
#include "codec/thread_context.h"

namespace lakesift {
namespace {

using Input = std::span<const uint8_t>;

[[noreturn]] void FailDamaged(Codec codec) { FailBadData("the {} data is damaged", NameOf(codec)); }

[[noreturn]] void FailTooLarge(size_t most) {
  Fail(ErrorKind::kUnsupported, "it decompresses to more than {}", FormatBytes(most));
}

void Grow(Buffer& output, Input input, size_t most) {
  if (output.size() >= most) FailTooLarge(most);
  output.Resize(std::min(most, std::max(2 * output.size(), 4 * input.size() + 4096)));
}

Buffer WithinBound(Codec codec, Input input, uint64_t bound, size_t most) {
  if (bound > most) FailTooLarge(most);
  Buffer output(bound);
  output.Resize(Decompress(codec, input, {output.data(), output.size()}));
  return output;
}

Buffer Snappy(Input input, size_t most) {
  // Three bytes copy at most 64.
  const uint64_t size = StatedSize(Codec::kSnappy, input).value_or(0);
  if (size / 22 > input.size()) FailDamaged(Codec::kSnappy);
  return WithinBound(Codec::kSnappy, input, size, most);
}

Buffer Zstd(Input input, size_t most) {
  // Four bytes fill at most one block.
  const uint64_t bound = ZSTD_decompressBound(input.data(), input.size());
  if (bound / (ZSTD_BLOCKSIZE_MAX / 4) > input.size()) FailDamaged(Codec::kZstd);
  return WithinBound(Codec::kZstd, input, bound, most);
}

Buffer Deflate(Input input, size_t most) {
  Buffer output;
  size_t size = 0;
  libdeflate_result result = LIBDEFLATE_INSUFFICIENT_SPACE;
  while (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
    Grow(output, input, most);
    result = libdeflate_deflate_decompress(DeflateContext(), input.data(), input.size(),
                                           output.data(), output.size(), &size);
  }
  if (result != LIBDEFLATE_SUCCESS) FailDamaged(Codec::kDeflate);
  output.Resize(size);
  return output;
}

// bzip2 and liblzma copy zlib's interface. `step` returns whether the stream has ended.
template <typename Stream, typename Step>
Buffer Drain(Codec codec, Stream& stream, Input input, size_t most, const Step& step) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<uint8_t*>(input.data()));
  stream.avail_in = input.size();
  for (Buffer output;;) {
    const size_t filled = output.size();
    Grow(output, input, most);
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(output.data() + filled);
    stream.avail_out = output.size() - filled;
    if (step()) {
      output.Resize(output.size() - stream.avail_out);
      return output;
    }
    if (stream.avail_out > 0) FailDamaged(codec);
  }
}

Buffer Bzip2(Input input, size_t most) {
  bz_stream stream{};
  if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  const std::unique_ptr<bz_stream, decltype(&BZ2_bzDecompressEnd)> end(&stream,
                                                                       BZ2_bzDecompressEnd);
  return Drain(Codec::kBzip2, stream, input, most, [&] {
    const int status = BZ2_bzDecompress(&stream);
    if (status < 0) FailDamaged(Codec::kBzip2);
    return status == BZ_STREAM_END;
  });
}

Buffer Xz(Input input, size_t most) {
  // Twice what the strongest preset needs.
  constexpr uint64_t kMostWindowBytes = uint64_t{130} << 20;
  lzma_stream stream{};
  if (lzma_stream_decoder(&stream, kMostWindowBytes, LZMA_CONCATENATED) != LZMA_OK)
    throw std::bad_alloc();
  const std::unique_ptr<lzma_stream, void (*)(lzma_stream*)> end(&stream, lzma_end);
  return Drain(Codec::kXz, stream, input, most, [&] {
    const lzma_ret status = lzma_code(&stream, LZMA_FINISH);
    if (status != LZMA_OK && status != LZMA_STREAM_END) FailDamaged(Codec::kXz);
    return status == LZMA_STREAM_END;
  });
}

}  // namespace

Buffer DecompressUnsized(Codec codec, Input input, size_t most) {
  switch (codec) {
    case Codec::kSnappy: return Snappy(input, most);
    case Codec::kZstd: return Zstd(input, most);
    case Codec::kBzip2: return Bzip2(input, most);
    case Codec::kXz: return Xz(input, most);
    default: return Deflate(input, most);
  }
}

}  // namespace lakesift
