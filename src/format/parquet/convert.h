#pragma once

#include <optional>

#include "column/dense_values.h"
#include "format/parquet/schema.h"

namespace lakesift::parquet {

// An empty place for a leaf's values as they are stored.
DenseValues StoredValues(const Leaf& leaf);

// Turns stored values into those of the leaf's Arrow type, which often they already are.
DenseValues ToArrowValues(DenseValues stored, const Leaf& leaf);

inline constexpr const char* kInt96OutOfRange =
    "an INT96 timestamp lies outside the years 1677 to 2262 that nanoseconds can hold; "
    "read it with int96_unit=\"us\"";

// The 12 bytes of an INT96 as a timestamp in `unit`, or nothing when that does not fit 64 bits.
std::optional<int64_t> Int96ToTimestamp(const uint8_t* bytes, TimeUnit unit);

}  // namespace lakesift::parquet
