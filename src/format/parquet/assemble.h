#pragma once

#include <span>

#include "format/parquet/leaf_reader.h"

namespace lakesift::parquet {

// Whether assembling `node` needs the levels of `leaf`, and not just its values.
bool NeedsLevels(const Node& node, size_t leaf);

// Builds lists, maps and structs of the plain `type` around the leaves beneath `node`. `leaves`
// starts with the first of them. Throws if they disagree about the shape.
Column Assemble(const Node& node, const DataType& type, std::span<LeafData> leaves);

}  // namespace lakesift::parquet
