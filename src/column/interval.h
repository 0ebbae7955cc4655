#pragma once

#include <functional>
#include <string>

#include "column/column.h"

namespace lakesift {

// As Arrow lays it out.
struct IntervalValue {
  int32_t months = 0;
  int32_t days = 0;
  int64_t nanos = 0;
};

// A column of the plain type. `value_at` is asked for the valid rows only.
Column IntervalColumn(Bitmap valid, const std::function<IntervalValue(size_t row)>& value_at);

// From Parquet's twelve bytes. Those that do not fit become null and are added to `failures`.
Column IntervalsFromStored(const Column& stored, uint64_t& failures);

// A plain column in Arrow's layout.
Column PackedIntervals(const Column& plain);

// As ISO 8601 has it, such as P1M2DT3.5S.
void AppendIntervalText(const Column& plain, size_t row, std::string& out);

}  // namespace lakesift
