#pragma once

#include <optional>
#include <span>
#include <string>

#include "column/column.h"
#include "column/scalar.h"
#include "column/text/parse_value.h"
#include "expr/syntax/syntax.h"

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

// The constants, and the items of lists among them, in a column of the plain `type`. Nothing unless
// each is a literal that it holds exactly, and neither null nor NaN.
std::optional<Column> ExactConstants(std::span<const SyntaxPtr> literals, const DataType& type);

// One row, of a type that holds the constant exactly. Requires it not to be a list.
Column LiteralColumn(const Value& value);

// The same, in the type that SQL gives it: 1 is an INTEGER, 1.50 a DECIMAL(3, 2) and 1e3 a DOUBLE.
Column TypedLiteralColumn(const Value& value);

// The number that text spells, if it is one.
std::optional<Value> QuotedNumber(const Value& value);

// The constant in a row of a flat column.
Value ValueAt(const Column& column, size_t row);

// As SQL. A list is its items, without brackets.
std::string ToString(const Value& value, Spelling spelling = Spelling::kForPeople);

}  // namespace lakesift
