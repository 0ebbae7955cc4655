#pragma once

#include <map>
#include <span>

#include "format/resumable.h"

namespace lakesift::orc {

// The parts of a file that have been fetched for one stream.
class HeldBytes {
 public:
  // Fetches what is not yet held of `ranges`, which ascend and may overlap.
  Resumable<> Load(std::vector<ByteRange> ranges);

  // These throw if the bytes are not held.
  Bytes Get(ByteRange range) const;
  // As many as lie together from `offset` on.
  Bytes From(uint64_t offset) const;

  void ReleaseBefore(uint64_t offset);

 private:
  std::map<uint64_t, Bytes> pieces_;  // By where they end. They do not overlap.
};

}  // namespace lakesift::orc
