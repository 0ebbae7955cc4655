#pragma once

#include "format/forward.h"
#include "io/byte_stream.h"

namespace lakesift {

struct PlacedBlock {
  TextBlock block;
  Position start;
};

// Cuts a text into blocks of whole records. Use from one thread at a time.
class BlockCutter {
 public:
  // `stream` is decompressed, starts at `layout.start`, and ends as `end` says. `layout` must
  // outlive this. Blocks are of about `block_bytes`, or one record.
  BlockCutter(const TextLayout& layout, std::unique_ptr<ByteStream> stream, Ahead end,
              size_t block_bytes);

  // A block with at least one record, or nothing at the end.
  std::optional<PlacedBlock> Next();

 private:
  const TextLayout& layout_;
  const ForwardFormat& format_;
  const TextEncoding encoding_;
  std::unique_ptr<ByteStream> stream_;  // Null after its end.
  const Ahead end_;
  const size_t block_bytes_;
  Bytes uncut_;
  Position position_;
  std::optional<Error> failure_;  // Of the stream, to be thrown after the records before it.
};

}  // namespace lakesift
