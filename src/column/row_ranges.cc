#include "column/row_ranges.h"

#include <iterator>

namespace lakesift {

void RowRanges::Add(RowRange range) {
  if (range.empty()) return;
  if (!ranges_.empty() && range.begin <= ranges_.back().end) {
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  } else {
    ranges_.push_back(range);
  }
}

uint64_t RowRanges::Count() const {
  uint64_t count = 0;
  for (const RowRange& range : ranges_) count += range.size();
  return count;
}

std::span<const RowRange> RowRanges::Overlapping(RowRange window) const {
  if (window.empty()) return {};
  const auto first = std::partition_point(
      ranges_.begin(), ranges_.end(), [&](RowRange range) { return range.end <= window.begin; });
  const auto last = std::partition_point(first, ranges_.end(),
                                         [&](RowRange range) { return range.begin < window.end; });
  return {first, last};
}

RowRanges RowRanges::Union(const RowRanges& other) const {
  std::vector<RowRange> merged;
  std::merge(ranges_.begin(), ranges_.end(), other.ranges_.begin(), other.ranges_.end(),
             std::back_inserter(merged), [](RowRange a, RowRange b) { return a.begin < b.begin; });
  RowRanges united;
  for (const RowRange& range : merged) united.Add(range);
  return united;
}

RowRanges RowRanges::Intersect(const RowRanges& other) const {
  RowRanges shared;
  for (const RowRange& mine : ranges_) {
    for (const RowRange& theirs : other.Overlapping(mine)) shared.Add(mine.Intersect(theirs));
  }
  return shared;
}

RowRanges RowRanges::Prefix(uint64_t count) const {
  RowRanges prefix;
  for (const RowRange& range : ranges_) {
    const uint64_t taken = std::min(count, range.size());
    prefix.Add({range.begin, range.begin + taken});
    count -= taken;
  }
  return prefix;
}

}  // namespace lakesift
