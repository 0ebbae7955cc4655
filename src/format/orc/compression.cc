#include "format/orc/compression.h"

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/text.h"

namespace lakesift::orc {
namespace {

constexpr uint64_t kMostMetadataBytes = uint64_t{256} << 20;

}  // namespace

Bytes Compression::DecompressChunk(const Bytes& body) const {
  Buffer chunk(std::min(chunk_size, StatedSize(codec, body.span()).value_or(chunk_size)));
  chunk.Resize(Decompress(codec, body.span(), {chunk.data(), chunk.size()}));
  return chunk;
}

Bytes Compression::DecompressMetadata(const Bytes& stored, const char* subject) const {
  if (!has_chunks()) return stored;
  Buffer whole;
  for (ByteReader in(stored.span(), subject); in.remaining() > 0;) {
    const ChunkHeader header(in.Take(ChunkHeader::kSize).data());
    Bytes chunk = stored.Slice(in.Take(header.length).data() - stored.data(), header.length);
    if (!header.is_raw)
      chunk = WithPlace([&] { return subject; }, [&] { return DecompressChunk(chunk); });
    if (whole.size() + chunk.size() > kMostMetadataBytes) {
      Fail(ErrorKind::kUnsupported, "{} is larger than the limit of {}", subject,
           FormatBytes(kMostMetadataBytes));
    }
    whole.Append(chunk.data(), chunk.size());
  }
  return whole;
}

}  // namespace lakesift::orc
