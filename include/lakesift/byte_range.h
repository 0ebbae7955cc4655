#pragma once

#include <cstdint>

namespace lakesift {

// A run of bytes in a file.
struct ByteRange {
  uint64_t offset = 0;
  uint64_t length = 0;

  uint64_t end() const { return offset + length; }
  bool operator==(const ByteRange&) const = default;
};

}  // namespace lakesift
