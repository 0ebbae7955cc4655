#include "column/selection.h"

#include <cassert>

namespace lakesift {
namespace {

void FillRanges(Bitmap& mask, RowRange window, const RowRanges& rows, bool value) {
  for (const RowRange& range : rows.Overlapping(window)) {
    const RowRange inside = range.Intersect(window);
    mask.Fill(inside.begin - window.begin, inside.end - window.begin, value);
  }
}

}  // namespace

Selection::Selection(uint64_t first_row, Bitmap mask)
    : window_{first_row, first_row + mask.size()}, count_(mask.Count()), mask_(std::move(mask)) {}

Selection::Selection(RowRange window, const RowRanges& rows) : window_(window) {
  for (const RowRange& range : rows.Overlapping(window)) count_ += range.Intersect(window).size();
  if (all()) return;
  mask_ = Bitmap(size(), false);
  FillRanges(mask_, window, rows, true);
}

RowRanges Selection::ToRanges() const {
  if (all()) return RowRanges(window_);
  RowRanges ranges;
  for (size_t begin = mask_.FindSet(0); begin < size();) {
    const size_t end = mask_.FindClear(begin);
    ranges.Add({window_.begin + begin, window_.begin + end});
    begin = mask_.FindSet(end);
  }
  return ranges;
}

size_t Selection::Count(RowRange rows) const {
  rows = rows.Intersect(window_);
  if (all() || rows.empty()) return rows.size();
  return mask_.Count(rows.begin - window_.begin, rows.end - window_.begin);
}

RowRange Selection::Extent(RowRange rows) const {
  rows = rows.Intersect(window_);
  if (all() || rows.empty()) return rows;
  const size_t begin = rows.begin - window_.begin;
  const size_t end = mask_.EndOfSet(begin, rows.end - window_.begin);
  if (end == begin) return {};
  return {window_.begin + mask_.FindSet(begin), window_.begin + end};
}

Selection Selection::Next(uint64_t row, size_t count) const {
  RowRange rows = window_.Intersect({row, window_.end});
  if (rows.empty()) return {};
  rows.end = all() ? rows.begin + std::min<uint64_t>(count, rows.size())
                   : window_.begin + mask_.FindSet(rows.begin - window_.begin, count);
  rows = Extent(rows);
  return rows.empty() ? Selection() : Slice(rows);
}

Selection Selection::Slice(RowRange rows) const {
  assert(rows.begin >= window_.begin && rows.end <= window_.end);
  if (all()) return Selection(rows);
  return {rows.begin, mask_.Slice(rows.begin - window_.begin, rows.end - window_.begin)};
}

Selection Selection::Without(const RowRanges& rows) const {
  if (rows.Overlapping(window_).empty()) return Slice(window_);
  Bitmap mask = ToMask();
  FillRanges(mask, window_, rows, false);
  return {window_.begin, std::move(mask)};
}

void Selection::Keep(Bitmap marks) {
  if (!all()) marks &= mask_;
  *this = Selection(window_.begin, std::move(marks));
}

void Selection::Refine(const Selection& part, const Bitmap& verdicts) {
  assert(verdicts.size() == part.count());
  const size_t dropped = verdicts.size() - verdicts.Count();
  if (dropped == 0) return;
  if (all()) mask_ = Bitmap(size(), true);
  const size_t begin = part.window_.begin - window_.begin;
  if (mask_.Count(begin, begin + part.size()) == part.count()) {
    mask_.Refine(begin, verdicts);
  } else {
    size_t next = 0;
    part.ForEachOffset([&](size_t offset) {
      if (!verdicts.Get(next++)) mask_.Fill(begin + offset, begin + offset + 1, false);
    });
  }
  count_ -= dropped;
}

}  // namespace lakesift
