#pragma once

#include <optional>

#include "column/column.h"

namespace lakesift {

// Whether it is a dictionary type, or has one nested in it.
bool HasDictionary(const DataType& type);

// Codes a flat column by hashing, with entries in the order of their first use. The dictionary is
// empty when every row is null.
Column Coded(const Column& flat);

// The same, but it gives up as soon as values repeat too seldom for codes to save room.
std::optional<Column> CodedIfSmaller(const Column& flat);

// A coded column without the entries that no row uses.
Column WithoutUnusedEntries(const Column& coded);

}  // namespace lakesift
