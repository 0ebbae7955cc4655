#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/open_options.h"

namespace lakesift {

// Stands for the bytes of one version of a file, and for how they are read. It is cut from a
// SHA-256, so that no server can choose a name or a tag that passes for another file's.
using Digest = std::array<uint64_t, 2>;

// Different lists of values give different digests.
class DigestWriter {
 public:
  DigestWriter& Add(std::string_view text);
  DigestWriter& Add(uint64_t number);
  DigestWriter& Add(const Digest& digest) { return Add(digest[0]).Add(digest[1]); }
  DigestWriter& Add(std::span<const Field> fields);
  DigestWriter& Add(const std::vector<bool>& flags);
  DigestWriter& Add(const TextOptions& options);

  Digest Finish() const;

 private:
  std::string bytes_;
};

// What an entry of a cache holds. Each has a type of its own, which its reader knows.
enum class CacheItem : uint8_t {
  kVersion,     // The last one seen of a remote file.
  kFindings,    // A footer, or what the start of a file shows.
  kBytes,       // Of the file, from `place`: a bloom filter or the footer of a segment.
  kValues,      // Of a column of segment `place`.
  kZones,       // Likewise.
  kDictionary,  // Likewise.
  kBlock,       // Where the block that starts at row `place` ends.
  kBlockValues  // Of a column of that block.
};

struct CacheKey {
  bool operator==(const CacheKey&) const = default;
  uint64_t Hash() const;

  Digest file{};
  CacheItem item = CacheItem::kFindings;
  uint64_t place = 0;
  std::vector<size_t> path{};  // Of the column; of bytes, their length.
};

}  // namespace lakesift
