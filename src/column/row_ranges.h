#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace lakesift {

// The rows from `begin` up to, but not including, `end`.
struct RowRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return begin >= end; }
  RowRange Intersect(RowRange other) const {
    const uint64_t first = std::max(begin, other.begin);
    return {first, std::max(first, std::min(end, other.end))};
  }
  bool operator==(const RowRange&) const = default;
};

// A set of rows, as ascending ranges with gaps between them. Pruning speaks in these; decoding
// takes a Selection.
class RowRanges {
 public:
  RowRanges() = default;
  explicit RowRanges(RowRange range) { Add(range); }

  // Requires `range` not to begin before the last one added.
  void Add(RowRange range);

  bool empty() const { return ranges_.empty(); }
  uint64_t Count() const;
  const std::vector<RowRange>& ranges() const { return ranges_; }
  // The ranges that share a row with `window`, uncut.
  std::span<const RowRange> Overlapping(RowRange window) const;

  RowRanges Union(const RowRanges& other) const;
  RowRanges Intersect(const RowRanges& other) const;
  // The first `count` rows.
  RowRanges Prefix(uint64_t count) const;

  bool operator==(const RowRanges&) const = default;

 private:
  std::vector<RowRange> ranges_;
};

}  // namespace lakesift
