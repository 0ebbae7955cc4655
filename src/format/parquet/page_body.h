#pragma once

#include <span>

#include "base/buffer.h"
#include "base/counters.h"
#include "codec/codec.h"

namespace lakesift::parquet {

// Throws for a codec that lakesift cannot read.
Codec CodecOf(int32_t parquet_codec);

// The compressed part of a page, decompressed no further than it is read. Uncompressed bytes are
// used in place.
class PageBody {
 public:
  PageBody(Bytes stored, Codec codec, size_t size, Counters& counters);

  size_t size() const { return size_; }

  // Says how far reading will probably go. Going further costs a second decompression.
  void Expect(size_t end) { expected_end_ = end; }

  // The body from its start to at least `end`, in padded memory that never moves. Throws if the
  // body is shorter.
  std::span<const uint8_t> UpTo(uint64_t end) {
    if (end > ready_.size()) Extend(end);
    return ready_;
  }
  std::span<const uint8_t> Whole() { return UpTo(size_); }

 private:
  void Extend(uint64_t end);

  Bytes stored_;
  Codec codec_;
  size_t size_;
  size_t expected_end_;
  Counters& counters_;
  Buffer decompressed_;
  std::span<const uint8_t> ready_;
};

}  // namespace lakesift::parquet
