#pragma once

#include "base/buffer.h"
#include "codec/codec.h"

// A compressed file holds its streams and its metadata as *chunks*, each compressed on its own.
namespace lakesift::orc {

struct ChunkHeader {
  static constexpr uint64_t kSize = 3;

  // Requires kSize bytes.
  explicit ChunkHeader(const uint8_t* bytes)
      : length((bytes[0] | bytes[1] << 8 | bytes[2] << 16) >> 1), is_raw((bytes[0] & 1) != 0) {}

  uint64_t length;  // Of what follows.
  bool is_raw;      // Compression did not pay.
};

struct Compression {
  Codec codec = Codec::kNone;
  uint64_t chunk_size = 0;  // The most that a chunk decompresses to.

  bool has_chunks() const { return codec != Codec::kNone; }

  // The body of one chunk that is not raw.
  Bytes DecompressChunk(const Bytes& body) const;
  // A whole piece of metadata. Errors name `subject`.
  Bytes DecompressMetadata(const Bytes& stored, const char* subject) const;
};

}  // namespace lakesift::orc
