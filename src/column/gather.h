#pragma once

#include <span>

#include "column/column.h"
#include "column/selection.h"

// Copying rows between columns of plain types. All of these may throw BatchTooLarge.
namespace lakesift {

// The values of a coded column, written out. Other columns come back as they are.
Column Decoded(const Column& column);

// The same, for the column and everything nested in it.
Column DecodedDeeply(Column column);

// A row of one of several columns.
struct RowRef {
  // As a source: a null row.
  static constexpr uint32_t kNull = UINT32_MAX;

  uint32_t source = 0;
  uint32_t row = 0;
};

// Row i of the result is `rows[i]`. The sources are all of `type`, and may be coded. If they all
// have the same dictionary, so has the result.
Column Gather(const DataType& type, std::span<const Column* const> sources,
              std::span<const RowRef> rows);

// The same from one source.
Column Gather(const Column& source, std::span<const RowRef> rows);

// One after another. There must be at least one, and all of one type.
Column Concatenated(std::span<const Column> parts);

// The wanted rows of `column`, whose first row is the first of the window.
Column Filtered(const Column& column, const Selection& rows);

// The struct field at `path` beneath `column`. It is null wherever a struct on the way is.
Column FieldOf(Column column, std::span<const size_t> path);

// The only row of `single`, `length` times; coded where it is flat.
Column Repeated(const Column& single, size_t length);

}  // namespace lakesift
