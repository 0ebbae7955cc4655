#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace lakesift {

// Decodes bytes that arrive in pieces.
class StreamDecoder {
 public:
  virtual ~StreamDecoder() = default;

  // Consumes from the front of `input` and returns how much of `output`, which must have room for
  // at least 4 bytes, it filled. It needs more input when it does neither. Throws a bad-data Error
  // for damage, and for a stream that is cut short where `input_ends`.
  virtual size_t Decode(std::span<const uint8_t>& input, std::span<uint8_t> output,
                        bool input_ends) = 0;
};

// For gzip, zstd, bzip2 or xz, as the first four bytes of a file show; otherwise null. Throws
// an Error for a compression that is known and not supported.
std::unique_ptr<StreamDecoder> DecompressorFor(std::span<const uint8_t> head);

// For one of HTTP's content codings, in lower case. Null for any other name.
std::unique_ptr<StreamDecoder> DecoderOfContent(std::string_view coding);

}  // namespace lakesift
