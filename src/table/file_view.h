#pragma once

#include <memory>

#include "column/selection.h"
#include "expr/names.h"
#include "expr/prune/bounds.h"

// Under a table format, what a file stores is not yet what it means.

namespace lakesift {

// Turns stored values into those that they stand for. Immutable.
class ColumnAdapter {
 public:
  virtual ~ColumnAdapter() = default;

  // `stored` is of `rows`, which count from row `first_row` of the file.
  virtual Column Adapt(const Column& stored, const Selection& rows, uint64_t first_row) const = 0;
  // `rows` count from the start of the file.
  virtual Bounds Adapt(const Bounds& stored, RowRange rows) const = 0;
};

// Where the values of a column come from.
struct ColumnSource {
  FieldPath path{};  // In the file; if it is empty, every row has the one of `constant`.
  Column constant{};
  std::shared_ptr<const ColumnAdapter> adapter{};  // Null if they need none.
  // In place of a path or a constant: what is adapted is a struct of these.
  std::vector<ColumnSource> fields{};
};

// The columns that a file stands for. Immutable.
class FileView {
 public:
  virtual ~FileView() = default;

  virtual const Schema& schema() const = 0;
  // Throws for a column that the file cannot give.
  virtual ColumnSource Locate(const FieldPath& path) const = 0;
  // Of a boolean that is false for the rows that have been deleted.
  virtual ColumnSource LocateLiveness() const = 0;
};

}  // namespace lakesift
