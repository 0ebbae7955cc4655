#pragma once

#include <optional>
#include <string>

#include "column/calendar.h"
#include "column/column.h"
#include "column/scalar.h"
#include "lakesift/value.h"

// Between a filter's constants and the values of columns.
namespace lakesift {

// Where a constant lies among the values that a type can store.
struct Placement {
  Scalar floor;       // The stored value at the constant, or the nearest below.
  bool exact = true;  // False only for whole types, when the constant lies between two values.
  bool is_nan = false;
};

// Requires a constant that is not null. Nothing when it cannot be compared with `type`.
std::optional<Placement> Place(const Value& value, const DataType& type);

// One row, of a type that holds the constant exactly. Requires it not to be a list.
Column LiteralColumn(const Value& value);

// The constant in a row of a flat column.
Value ValueAt(const Column& column, size_t row);

inline constexpr size_t kMostItemsShown = 10;

// As SQL. A list is its first items, without brackets.
std::string ToString(const Value& value);

// A Timestamp or a Duration.
template <typename T>
T FromNanos(Int128 nanos) {
  return {static_cast<int64_t>(nanos / kNanosPerSecond),
          static_cast<int64_t>(nanos % kNanosPerSecond)};
}

}  // namespace lakesift
