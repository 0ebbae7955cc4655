#pragma once

#include <string>
#include <variant>

#include "base/int256.h"
#include "column/column.h"

namespace lakesift {

// One flat value as its column stores it: the whole number (unscaled, or in ticks), the float, or
// the bytes. Scalars of one type compare as their values do.
using Scalar = std::variant<Int256, double, std::string>;

// These require a plain column of the matching family, which may be coded, and a valid row.
Int256 WholeAt(const Column& column, size_t row);
double FloatAt(const Column& column, size_t row);
Scalar ScalarAt(const Column& column, size_t row);

float HalfToFloat(uint16_t half);
// Rounds to nearest, ties to even.
uint16_t HalfFromDouble(double value);
// The nearest value that a float type can hold.
double RoundToWidth(double value, TypeId id);

}  // namespace lakesift
