#pragma once

#include <memory>
#include <span>
#include <vector>

#include "column/packed_column.h"
#include "column/selection.h"

namespace lakesift {

// The wanted rows of a selection as a list, which is made once for all the columns that are read.
class RowList {
 public:
  // `rows` must outlive this, and have a window of fewer than 2^32.
  explicit RowList(const Selection& rows);

  const Selection& selection() const { return rows_; }
  // Their row numbers, less `origin`. Empty if all are wanted.
  std::span<const uint32_t> offsets() const {
    return {offsets_.as<uint32_t>(), offsets_.size() / sizeof(uint32_t)};
  }
  uint64_t origin() const { return origin_; }

 private:
  const Selection& rows_;
  uint64_t origin_;
  Buffer offsets_;
};

// Some or all of the rows of one column, in packed pieces.
class PackedRows {
 public:
  struct Piece {
    RowRange rows;
    std::shared_ptr<const PackedColumn> values;
  };

  // Requires the piece to share no row with another.
  void Add(Piece piece);

  const std::vector<Piece>& pieces() const { return pieces_; }
  std::span<const Piece> Overlapping(RowRange rows) const;
  // How many rows it has, and which.
  uint64_t count() const { return count_; }
  RowRanges Held() const;
  uint64_t footprint() const { return footprint_; }

  // The same rows of the struct field at `path` beneath this.
  PackedRows FieldAt(std::span<const size_t> path) const;

  // Those of the wanted rows that it has, of which there must be one. `may_share` is as in
  // PackedColumn.
  Column Read(const RowList& wanted, bool may_share = false) const;

 private:
  std::vector<Piece> pieces_;  // Ascending.
  uint64_t count_ = 0;
  uint64_t footprint_ = 0;
};

}  // namespace lakesift
