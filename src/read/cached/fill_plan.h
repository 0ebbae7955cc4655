#pragma once

#include <vector>

#include "column/selection.h"
#include "lakesift/types.h"

namespace lakesift {

// False under a memory limit so low that reading more than is wanted could be what breaks it.
bool HasRoomToFill();

// Which rows of one column of a segment go into a cache after a miss, and in what pieces. Rows are
// taken in aligned *granules*, so that a look-up decodes little more than its page, and neighbours
// are joined, so that a scan leaves few pieces.
class FillPlan {
 public:
  // For `rows` that take about `bytes` and have `type` in the file, within the current memory
  // budget.
  FillPlan(const DataType& type, uint64_t rows, uint64_t bytes, uint64_t cache_capacity);

  // The granules that have a wanted row which is not `held`, without the rows that are.
  RowRanges Around(const Selection& wanted, const RowRanges& held) const;
  // An estimate.
  uint64_t BytesOf(const RowRanges& rows) const { return rows.Count() * row_bytes_; }
  // The first of them, up to about `bytes`.
  RowRanges Within(const RowRanges& rows, uint64_t bytes) const;
  std::vector<RowRange> PiecesOf(const RowRanges& rows) const;

 private:
  uint64_t rows_;
  uint64_t row_bytes_;
  uint64_t piece_rows_;
  uint64_t granule_rows_;
};

}  // namespace lakesift
