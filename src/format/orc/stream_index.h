#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "format/orc/compression.h"
#include "lakesift/byte_range.h"

namespace lakesift::orc {

// How a stream's values are laid out, which decides what a position in it takes to say.
enum class Coding : uint8_t { kRaw, kByteRuns, kBitRuns, kIntegerRuns };

// Where a row group starts in a stream.
struct Position {
  uint64_t chunk = 0;   // From the start of the stream. Without chunks, the byte itself.
  uint64_t offset = 0;  // Within the decompressed chunk.
  uint64_t values = 0;  // Those of earlier groups that are stored from here on.
  uint64_t bits = 0;    // The same, within a byte of booleans.
};

// Where each row group starts in one stream, and so which stored bytes it needs. Until it is given
// positions, the whole stream is one group.
class StreamIndex {
 public:
  StreamIndex(uint64_t length, Coding coding, const Compression& compression)
      : length_(length), coding_(coding), compression_(compression) {}

  // Takes the next group's position from the front of `numbers`. Returns false if they are too few
  // or make no sense.
  bool Add(std::span<const uint64_t>& numbers);
  void Clear() { groups_.clear(); }

  bool empty() const { return groups_.empty(); }
  Position StartOf(size_t group) const { return empty() ? Position() : groups_[group].start; }
  // The bytes that the groups from `first` up to `end` need, from the start of the stream.
  ByteRange BytesOf(size_t first, size_t end) const;

 private:
  struct Group {
    Position start;
    uint64_t bytes_before;  // Once decompressed; at least.
  };

  // How far the values before a group reach, in stored bytes.
  uint64_t EndBefore(size_t group) const;
  uint64_t Overhang(const Position& start) const;

  uint64_t length_;
  Coding coding_;
  Compression compression_;
  std::vector<Group> groups_;
};

}  // namespace lakesift::orc
