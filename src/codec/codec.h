#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace lakesift {

enum class Codec : uint8_t {
  kNone,
  kSnappy,
  kGzip,  // One or more gzip members, or a zlib stream.
  kBrotli,
  kZstd,
  kLz4,        // One raw block.
  kLz4Hadoop,  // Hadoop's framing; or, from writers that misread the name, a raw block or a frame.
  kDeflate,    // With no header or checksum.
  kLzo,        // One raw LZO1X block.
  kLz4Frame,
  kBzip2,  // This and the next are only for DecompressUnsized.
  kXz,
};

std::string_view NameOf(Codec codec);

// The size that `input` says it decompresses to, for codecs that store one.
std::optional<uint64_t> StatedSize(Codec codec, std::span<const uint8_t> input);

// Decompresses all of `input` and returns the size of the result. Throws a bad-data Error when the
// input is damaged or the result does not fit `output`.
size_t Decompress(Codec codec, std::span<const uint8_t> input, std::span<uint8_t> output);

// The same, but a codec that can stop early does so once it has produced `wanted` bytes.
size_t DecompressPrefix(Codec codec, std::span<const uint8_t> input, std::span<uint8_t> output,
                        size_t wanted);

}  // namespace lakesift
