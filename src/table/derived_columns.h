#pragma once

#include <memory>

#include "format/reader.h"
#include "table/warning_log.h"

// Columns that a table has but a file does not store as such. They read like any other.
namespace lakesift {

// The one row of `single`, in every row.
std::unique_ptr<ColumnReader> ConstantColumn(Column single);

// `values`, for one Read of the rows that they are of.
std::unique_ptr<ColumnReader> ReadyColumn(Column values);

// `first`, `first + 1` and so on, as a 64-bit `type`.
std::unique_ptr<ColumnReader> CountingColumn(DataType type, uint64_t first);

// `stored`, of the plain type `from`, cast to that of `field`. `warnings` must outlive the result.
std::unique_ptr<ColumnReader> CastColumn(std::unique_ptr<ColumnReader> stored, DataType from,
                                         const Field& field, WarningLog& warnings);

}  // namespace lakesift
