#pragma once

#include <optional>

#include "expr/functions/cast.h"

namespace lakesift {

// The casts that expressions make most, a column at a time. They agree with CastScalar. Marks in
// `failed`, which has a bit for each row, the values that do not fit; the result has no nulls.
// Nothing for any other pair of types.
std::optional<Column> CastNumbers(const Column& column, const DataType& to, CastMode mode,
                                  Bitmap& failed);

}  // namespace lakesift
