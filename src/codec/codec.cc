#include "codec/codec.h"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>

// For ZSTD_findDecompressedSize.
#define ZSTD_STATIC_LINKING_ONLY

#include <zstd.h>

#include <memory>
#include <optional>

#include "base/bits.h"
#include "base/byte_reader.h"
#include "base/fail.h"
#include "codec/lzo.h"
#include "codec/snappy.h"
#include "codec/thread_context.h"
#include "codec/zstd/frame.h"

namespace lakesift {
namespace {

using Input = std::span<const uint8_t>;
using Output = std::span<uint8_t>;
// The size produced, or nothing for damaged input.
using Produced = std::optional<size_t>;

const char* Chars(Input input) { return reinterpret_cast<const char*>(input.data()); }
char* Chars(Output output) { return reinterpret_cast<char*>(output.data()); }

Produced Copy(Input input, Output output) {
  if (input.size() > output.size()) return std::nullopt;
  std::copy(input.begin(), input.end(), output.begin());
  return input.size();
}

Produced Snappy(Input input, Output output) { return SnappyDecompress(input, output, SIZE_MAX); }

Produced Deflate(Input input, Output output) {
  size_t size = 0;
  const auto result = libdeflate_deflate_decompress(DeflateContext(), input.data(), input.size(),
                                                    output.data(), output.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? Produced(size) : std::nullopt;
}

Produced Gzip(Input input, Output output) {
  libdeflate_decompressor* context = DeflateContext();
  size_t total = 0;
  while (!input.empty() && (total < output.size() || input[0] != 0)) {
    const auto member =
        input[0] == 0x1F ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
    size_t used = 0;
    size_t produced = 0;
    if (member(context, input.data(), input.size(), output.data() + total, output.size() - total,
               &used, &produced) != LIBDEFLATE_SUCCESS) {
      return std::nullopt;
    }
    input = input.subspan(used);
    total += produced;
  }
  return total;
}

Produced Brotli(Input input, Output output) {
  size_t size = output.size();
  const auto result = BrotliDecoderDecompress(input.size(), input.data(), &size, output.data());
  return result == BROTLI_DECODER_RESULT_SUCCESS ? Produced(size) : std::nullopt;
}

ZSTD_DCtx* ZstdContext() { return ThreadContext<ZSTD_DCtx, ZSTD_createDCtx, ZSTD_freeDCtx>(); }

Produced Zstd(Input input, Output output) {
  if (const Produced size = zstd::DecompressFrame(input, output, SIZE_MAX)) return size;
  const size_t size =
      ZSTD_decompressDCtx(ZstdContext(), output.data(), output.size(), input.data(), input.size());
  return ZSTD_isError(size) != 0 ? std::nullopt : Produced(size);
}

Produced Lz4Prefix(Input input, Output output, size_t wanted) {
  if (input.size() > INT32_MAX || output.size() > INT32_MAX) return std::nullopt;
  const auto input_size = static_cast<int>(input.size());
  const auto capacity = static_cast<int>(output.size());
  const int size = wanted < output.size()
                       ? LZ4_decompress_safe_partial(Chars(input), Chars(output), input_size,
                                                     static_cast<int>(wanted), capacity)
                       : LZ4_decompress_safe(Chars(input), Chars(output), input_size, capacity);
  return size < 0 ? std::nullopt : Produced(size);
}

Produced Lz4(Input input, Output output) { return Lz4Prefix(input, output, output.size()); }

// Each frame is its decompressed size and then blocks, each led by its compressed size.
Produced Lz4HadoopFrames(Input input, Output output) {
  const auto take_size = [&]() -> Produced {
    if (input.size() < 4) return std::nullopt;
    const size_t size = LoadBigEndian<uint32_t>(input.data());
    input = input.subspan(4);
    return size;
  };
  size_t total = 0;
  while (!input.empty()) {
    const Produced frame_size = take_size();
    if (!frame_size || *frame_size > output.size() - total) return std::nullopt;
    for (const size_t end = total + *frame_size; total < end;) {
      const Produced block_size = take_size();
      if (!block_size || *block_size > input.size()) return std::nullopt;
      const Produced size = Lz4(input.first(*block_size), output.subspan(total, end - total));
      if (!size) return std::nullopt;
      input = input.subspan(*block_size);
      total += *size;
    }
  }
  return total;
}

Produced Lz4Frame(Input input, Output output) {
  LZ4F_dctx* context = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0)
    throw std::bad_alloc();
  size_t size = output.size();
  size_t used = input.size();
  const size_t pending =
      LZ4F_decompress(context, output.data(), &size, input.data(), &used, nullptr);
  LZ4F_freeDecompressionContext(context);
  return pending == 0 ? Produced(size) : std::nullopt;
}

Produced Lz4Hadoop(Input input, Output output) {
  for (const auto attempt : {Lz4HadoopFrames, Lz4, Lz4Frame}) {
    if (const Produced size = attempt(input, output)) return size;
  }
  return std::nullopt;
}

struct CodecEntry {
  std::string_view name;
  Produced (*decompress)(Input, Output);
  Produced (*decompress_prefix)(Input, Output, size_t) = nullptr;
};

// In the order of Codec.
constexpr CodecEntry kCodecs[] = {
    {"uncompressed", Copy},
    {"snappy", Snappy, SnappyDecompress},
    {"gzip", Gzip},
    {"brotli", Brotli},
    {"zstd", Zstd, zstd::DecompressFrame},
    {"lz4", Lz4, Lz4Prefix},
    {"lz4 (Hadoop)", Lz4Hadoop},
    {"deflate", Deflate},
    {"LZO", LzoDecompress},
    {"lz4", Lz4Frame},
    {"bzip2", nullptr},
    {"xz", nullptr},
};

const CodecEntry& EntryOf(Codec codec) { return kCodecs[static_cast<size_t>(codec)]; }

}  // namespace

std::string_view NameOf(Codec codec) { return EntryOf(codec).name; }

std::optional<uint64_t> StatedSize(Codec codec, Input input) {
  if (codec == Codec::kSnappy) return ByteReader(input, "the snappy data").ReadVarint();
  if (codec != Codec::kZstd) return std::nullopt;
  const uint64_t size = ZSTD_findDecompressedSize(input.data(), input.size());
  return size < ZSTD_CONTENTSIZE_ERROR ? std::optional(size) : std::nullopt;
}

size_t Decompress(Codec codec, Input input, Output output) {
  const Produced size = EntryOf(codec).decompress(input, output);
  if (!size) FailBadData("the {} data is damaged", NameOf(codec));
  return *size;
}

size_t DecompressPrefix(Codec codec, Input input, Output output, size_t wanted) {
  if (const auto prefix = EntryOf(codec).decompress_prefix;
      prefix != nullptr && wanted < output.size()) {
    // The full decoder takes what this cannot, such as several frames, and reports damage.
    if (const Produced size = prefix(input, output, wanted); size && *size >= wanted) return *size;
  }
  return Decompress(codec, input, output);
}

}  // namespace lakesift
