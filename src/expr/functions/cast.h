#pragma once

#include <cstdint>
#include <optional>

#include "column/column.h"
#include "column/scalar.h"

namespace lakesift {

enum class CastMode : uint8_t {
  kExact,     // For a declared type: a value that would lose digits fails.
  kRound,     // For SQL's CAST: it is rounded.
  kLossless,  // For a type that nobody asked for: so does an integer that a double would round.
};

// Whether the first plain type is how Parquet stores the second: a Variant, or an interval.
bool IsStoredFormOf(const DataType& from, const DataType& to);

// Whether any value of one plain type can become the other.
bool CanCast(const DataType& from, const DataType& to);

// Nothing when the value does not fit. Requires flat types for which CanCast holds.
std::optional<Scalar> CastScalar(const Scalar& value, const DataType& from, const DataType& to,
                                 CastMode mode);

// Whether the cast keeps the order of values, and fails for none between two that it accepts.
// Bounds can then be cast in place of the values.
bool CastKeepsOrder(const DataType& from, const DataType& to, CastMode mode);

// Casts to a plain type. Values that do not fit become null and are added to `failures`. Struct
// fields are matched by name, and those that the column lacks are null. Requires CanCast.
Column Cast(const Column& column, const DataType& to, CastMode mode, uint64_t& failures);

}  // namespace lakesift
