#pragma once

#include <optional>
#include <span>

#include "column/bitmap.h"
#include "column/hash_index.h"

namespace lakesift {

// Many integers, to test others against. Immutable.
class WordSet {
 public:
  // There must be some, and they must ascend, as signed numbers or as unsigned ones.
  explicit WordSet(std::span<const uint64_t> members);

  Bitmap Mark(const uint64_t* words, size_t count) const;

 private:
  // Members that lie close have a bit each, by their distance from the first. The bits of others go
  // by their hashes, and rule out most words before the index is asked.
  Bitmap bits_;
  uint64_t first_;
  int shift_ = 0;
  std::optional<WordIndex> index_;
};

}  // namespace lakesift
