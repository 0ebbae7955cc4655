#pragma once

#include <cstdint>

#include "column/bitmap.h"
#include "column/row_ranges.h"

namespace lakesift {

// Which rows of a window are wanted. Every decoder takes one and works in proportion to it.
// Arguments and results are row numbers, except that bit 0 of a mask is the window's first row.
class Selection {
 public:
  Selection() = default;
  // Every row of `window`.
  explicit Selection(RowRange window) : window_(window), count_(window.size()) {}
  Selection(uint64_t first_row, Bitmap mask);
  // The rows of `window` that are in `rows`.
  Selection(RowRange window, const RowRanges& rows);

  RowRange window() const { return window_; }
  size_t size() const { return window_.size(); }
  size_t count() const { return count_; }
  bool empty() const { return count_ == 0; }
  bool all() const { return count_ == size(); }
  // Whether fetching wanted values one by one beats decoding all of them and compacting.
  bool sparse() const { return count_ < size() / 24; }

  // Requires !all().
  const Bitmap& mask() const { return mask_; }
  Bitmap ToMask() const { return all() ? Bitmap(size(), true) : mask_.Clone(); }
  RowRanges ToRanges() const;

  size_t Count(RowRange rows) const;
  // From the first to the last wanted row within `rows`; empty if there is none.
  RowRange Extent(RowRange rows) const;
  // The next `count` wanted rows from `row` on, or all that remain, in the tightest window.
  Selection Next(uint64_t row, size_t count) const;
  // Requires `rows` to lie within the window.
  Selection Slice(RowRange rows) const;
  Selection Without(const RowRanges& rows) const;

  // Calls `visit` with each wanted row's distance from the start of the window.
  template <typename Visit>
  void ForEachOffset(const Visit& visit) const {
    if (!all()) return mask_.ForEachSet(visit);
    for (size_t i = 0; i < count_; ++i) visit(i);
  }

  // Renumbers the rows, so that the window starts at `first_row`.
  void MoveTo(uint64_t first_row) { window_ = {first_row, first_row + size()}; }

  // Drops the rows of `part`, a subset of this, whose verdict is false.
  void Refine(const Selection& part, const Bitmap& verdicts);
  // Drops the rows that `marks`, which covers the window, does not have.
  void Keep(Bitmap marks);

 private:
  RowRange window_;
  size_t count_ = 0;
  Bitmap mask_;  // Not kept up when all() holds.
};

}  // namespace lakesift
