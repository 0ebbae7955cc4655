#pragma once

#include <optional>
#include <span>

#include "base/int256.h"
#include "column/column.h"
#include "column/row_ranges.h"

namespace lakesift {

// Integers as their distances above the least of them, each in 0, 1, 2, 4 or 8 bytes. Whole bytes
// cost a little room, and let a vector kernel test them as they are. Immutable.
class NarrowIntegers {
 public:
  NarrowIntegers() = default;
  // Of a column of integers, decimals or times. Null rows get any value that lies among the others.
  // Nothing if a value needs more than 64 bits.
  static std::optional<NarrowIntegers> Of(const Column& wholes);
  static NarrowIntegers OfCodes(const Column& coded);

  const Bytes& bytes() const { return distances_; }

  // These two write the values out, in `width` bytes each.
  Bytes Slice(RowRange rows, size_t width) const;
  Bytes Pick(std::span<const uint32_t> rows, size_t width) const;

  // Marks those of `rows` whose values lie from `low` to `high`.
  Bitmap Mark(RowRange rows, const Int256& low, const Int256& high) const;

 private:
  static std::optional<NarrowIntegers> OfCoded(const Column& wholes);

  Bytes distances_;
  size_t width_ = 0;
  Int128 least_ = 0;
  uint64_t span_ = 0;  // The greatest distance.
};

}  // namespace lakesift
