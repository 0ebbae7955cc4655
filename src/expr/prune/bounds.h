#pragma once

#include <optional>

#include "column/column.h"
#include "column/row_ranges.h"
#include "column/scalar.h"
#include "expr/functions/cast.h"

namespace lakesift {

// What metadata proves about the values of a column in some rows. The default proves nothing.
struct Bounds {
  // No value but NaN lies outside these. They need not occur in the data.
  std::optional<Scalar> least{};
  std::optional<Scalar> most{};
  bool may_have_null = true;
  bool may_have_nan = true;    // Means nothing for types other than floats.
  bool may_have_value = true;  // One that is neither null nor NaN.
  // Of a whole segment only: whether both ends do occur, and how many rows are null.
  bool is_tight = false;
  std::optional<uint64_t> nulls{};

  static Bounds OnlyNulls() { return {.may_have_nan = false, .may_have_value = false}; }
  // Of a column of one row.
  static Bounds OfConstant(const Column& single);

  // What still holds of some of the rows.
  Bounds Loosened() const { return {least, most, may_have_null, may_have_nan, may_have_value}; }
};

// The bounds of the same rows after a cast.
Bounds CastBounds(const Bounds& bounds, const DataType& from, const DataType& to, CastMode mode);

// The rows that one entry of an index covers, such as a page.
struct Zone {
  RowRange rows;
  Bounds bounds;
};

}  // namespace lakesift
