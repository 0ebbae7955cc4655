#pragma once

#include <map>
#include <utility>

#include "base/bits.h"
#include "base/counters.h"
#include "column/row_ranges.h"
#include "format/orc/held_bytes.h"
#include "format/orc/metadata.h"
#include "format/orc/stream_index.h"

namespace lakesift::orc {

// A checked cursor over one stream, which decompresses a chunk when it gets there. Whatever it
// hands out is padded, and valid until it next moves. Use from one thread at a time.
class Stream {
 public:
  // `place` is in the file, and empty for a stream that was left out. `counters` must outlive this.
  Stream(StreamKind kind, ByteRange place, Coding coding, const Compression& compression,
         Counters& counters);

  uint64_t stored_size() const { return place_.length; }
  StreamIndex& index() { return index_; }

  // Fetches what reading these row groups needs.
  Resumable<> Load(const RowRanges& groups);
  // Whether to keep the chunks that are decompressed from now on, until they are released.
  void KeepChunks(bool keep) { keeps_chunks_ = keep && !index_.empty(); }
  void ReleaseBefore(size_t group);
  // After this, the cursor has to seek.
  void ReleaseAll();

  // Goes to the run that a loaded group starts in, and returns where in it the group starts.
  Position Seek(size_t group);

  uint8_t ReadByte() {
    if (next_ == end_) Refill();
    return *next_++;
  }

  template <typename Unsigned = uint64_t>
  Unsigned ReadVarint() {
    Unsigned value = 0;
    for (size_t shift = 0; shift < 8 * sizeof(Unsigned); shift += 7) {
      const uint8_t byte = ReadByte();
      value |= static_cast<Unsigned>(byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
    FailHere("a number is too long");
  }

  // The next `size` bytes in one piece. Requires a size that a run can have.
  const uint8_t* Take(size_t size) {
    if (size > at_hand()) return TakeAcrossChunks(size);
    return std::exchange(next_, next_ + size);
  }

  void Skip(uint64_t size) {
    if (size > at_hand()) return SkipAcrossChunks(size);
    next_ += size;
  }

  // `out` grows only as bytes turn out to be there, so `size` need not be trusted.
  void AppendTo(Buffer& out, uint64_t size) {
    constexpr size_t kMostShortCopy = 128;
    if (size >= std::min(at_hand(), kMostShortCopy)) return AppendLong(out, size);
    CopyPadded(out.Extend(size), std::exchange(next_, next_ + size), size);
  }

  // The rest of the chunk, which is at least a byte, without moving.
  std::span<const uint8_t> Peek() {
    if (next_ == end_) Refill();
    return {next_, end_};
  }

  // Throws a bad-data Error that names this stream.
  [[noreturn]] void FailHere(std::string_view what) const;

 private:
  struct Chunk {
    Bytes bytes;
    uint64_t stored_end = 0;
  };

  size_t at_hand() const { return end_ - next_; }
  std::string Place() const;
  void Refill();
  uint64_t NextChunk(uint64_t skip);
  const uint8_t* TakeAcrossChunks(size_t size);
  void SkipAcrossChunks(uint64_t size);
  void AppendLong(Buffer& out, uint64_t size);

  const uint8_t* next_ = nullptr;
  const uint8_t* end_ = nullptr;
  Chunk chunk_;  // The one that the cursor is in.

  StreamKind kind_;
  ByteRange place_;
  Compression compression_;
  Counters& counters_;
  StreamIndex index_;
  HeldBytes held_;

  // By where they are stored.
  std::map<uint64_t, Chunk> kept_;
  std::map<uint64_t, Chunk> recent_;
  bool keeps_chunks_ = false;
  Buffer joined_;  // A run that spans chunks.
};

}  // namespace lakesift::orc
