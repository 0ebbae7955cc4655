#pragma once

#include <optional>

#include "column/packed_rows.h"
#include "expr/evaluate.h"

namespace lakesift {

// Marks where a predicate on one column is true, throughout `rows`, by testing narrow integers,
// codes or hashes as they are packed. Nothing if its values would have to be written out.
std::optional<Bitmap> EvaluatePacked(const Predicate& predicate, const PackedRows& column,
                                     RowRange rows, Evaluator& evaluator);

}  // namespace lakesift
