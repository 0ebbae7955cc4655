#pragma once

#include "lakesift/types.h"

namespace lakesift {

// Whether the plain type `to` holds every value of the plain type `from`, with the same meaning.
// A struct may gain fields, and may lose those that the table does not have.
bool Widens(const DataType& from, const DataType& to);

}  // namespace lakesift
