#pragma once

#include <memory>

#include "base/warning_log.h"
#include "format/reader.h"
#include "table/file_view.h"

// Columns that a table has but a file does not store as such. They read like any other.
namespace lakesift {

// The one row of `single`, in every row.
std::unique_ptr<ColumnReader> ConstantColumn(Column single);

// `values`, for one Read of the rows that they are of.
std::unique_ptr<ColumnReader> ReadyColumn(Column values);

// `first`, `first + 1` and so on, as a 64-bit `type`.
std::unique_ptr<ColumnReader> CountingColumn(DataType type, uint64_t first);

// A struct of `fields`, for an adapter that needs several. Its type does not list them.
std::unique_ptr<ColumnReader> StructColumn(std::vector<std::unique_ptr<ColumnReader>> fields);
// `stored`, whose first row is `first_row` of the file, through an adapter. Bounds pass through it
// too; bloom filters and dictionaries do not.
std::unique_ptr<ColumnReader> AdaptedColumn(std::unique_ptr<ColumnReader> stored,
                                            std::shared_ptr<const ColumnAdapter> adapter,
                                            uint64_t first_row);

// `stored`, of the plain type `from`, cast to that of `field`. `warnings` must outlive the result.
std::unique_ptr<ColumnReader> CastColumn(std::unique_ptr<ColumnReader> stored, DataType from,
                                         const Field& field, CastMode mode, WarningLog& warnings);

}  // namespace lakesift
