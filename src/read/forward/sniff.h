#pragma once

#include "format/forward.h"
#include "io/byte_stream.h"

namespace lakesift {

std::span<const ForwardFormat* const> ForwardFormats();
// Null if there is none.
const ForwardFormat* ForwardFormatNamed(std::string_view name);

// What the start of a text file shows.
struct SniffedText {
  // Whether reading can start at any record. Otherwise positions count bytes after decompression
  // and after iconv, whose encodings may have a state.
  bool is_seekable() const { return !is_compressed && !layout.options.iconv_encoding; }

  TextLayout layout;
  bool is_compressed = false;
  // The number of records, which is exact when the sample was the whole file.
  std::optional<uint64_t> rows{};
  bool rows_are_exact = false;
  // Else it is a split whose rows and lines count from its own start.
  bool is_numbered = true;
};

// Works out how to read a text from its start, which it takes from `stream`. `size` is that of the
// file, if it is known. Nothing if it is not text and the options do not say that it is.
std::optional<SniffedText> SniffText(std::unique_ptr<ByteStream> stream,
                                     std::optional<uint64_t> size, std::string_view path,
                                     const OpenOptions& options, const Expected& expected);

}  // namespace lakesift
