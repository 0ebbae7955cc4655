#pragma once

#include "lakesift/types.h"

// pandas leaves a record of a data frame in its file's metadata, and applies it to whatever rows
// come back with that metadata. These drop the parts that no longer hold.
namespace lakesift {

// For a schema with declared types, which pandas would otherwise cast back.
void ForgetPandasTypes(Metadata& metadata);

// For rows that are not one file's in their order. An index that is stored as a range would label
// them by their new positions.
void ForgetPandasRange(Metadata& metadata);

}  // namespace lakesift
