#pragma once

#include "sink/cells.h"

namespace lakesift {

// The values of a column, nulls included, as AppendJson spells them.
Cells JsonCells(const Column& column, RowRange rows, bool is_uuid = false);
// The same, but a Variant is JSON already.
Cells JsonCells(const Column& column, RowRange rows, const Field& field, bool is_uuid = false);

// Whether its values are written as objects, as those of structs are.
bool IsObject(const DataType& type);

// What precedes each field's value in an object, and then what closes it, followed by `end`.
std::vector<Bytes> JsonLeads(std::span<const Field> fields, std::string_view end);

}  // namespace lakesift
