#pragma once

#include "column/bitmap.h"
#include "table/file_view.h"

namespace lakesift {

// The deleted rows of one data file, by their physical position. As an adapter, it turns any column
// into a boolean that is false for them: the liveness of a FileView.
class DeletedRows final : public ColumnAdapter {
 public:
  // `deleted` may end after the last deleted row.
  explicit DeletedRows(Bitmap deleted = {}) : deleted_(std::move(deleted)) {}

  uint64_t CountIn(RowRange rows) const;
  // Which of `rows`, in turn, are not deleted. They count from `first_row` of the file.
  Bitmap Survivors(const Selection& rows, uint64_t first_row) const;

  Column Adapt(const Column& /*stored*/, const Selection& rows, uint64_t first_row) const override {
    return BoolColumn(Survivors(rows, first_row));
  }
  Bounds Adapt(const Bounds& stored, RowRange rows) const override;

 private:
  Bitmap deleted_;
};

}  // namespace lakesift
