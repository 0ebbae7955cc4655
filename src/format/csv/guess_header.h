#pragma once

#include "format/csv/sampled_rows.h"

namespace lakesift::csv {

inline constexpr size_t kMostTitleRows = 64;

// The number of rows above the table. Since they are lost, they count as a title only if a row of
// names follows them and they could not be part of a table themselves.
size_t CountTitleRows(Rows rows);

// Whether the first of `rows`, of which there is one, names the columns.
bool HasHeader(Rows rows, const Expected& expected);

}  // namespace lakesift::csv
