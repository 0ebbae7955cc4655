#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "codec/stream_decoder.h"
#include "lakesift/open_options.h"

namespace lakesift {

struct ByteOrderMark {
  TextEncoding encoding;
  size_t size;
};

// Of UTF-8 or UTF-16.
std::optional<ByteOrderMark> FindByteOrderMark(std::string_view head);

// From the start of a text without a mark. Nothing if it is not text at all.
std::optional<TextEncoding> GuessEncoding(std::string_view head, char delimiter = ',');

// To UTF-8; null for that itself. What is wrong in the input is not valid in the output either.
std::unique_ptr<StreamDecoder> TranscoderFor(TextEncoding encoding);
// The same for any name that iconv knows.
std::unique_ptr<StreamDecoder> TranscoderFor(const std::string& encoding);

// How many bytes of `encoding` the transcoder made `text` from.
uint64_t EncodedSize(std::string_view text, TextEncoding encoding);

}  // namespace lakesift
