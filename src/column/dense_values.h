#pragma once

#include "column/column.h"

namespace lakesift {

// The non-null values of a flat column, as file formats store them and decoders append them.
// Finish() moves them apart, in place, to make room for the nulls.
struct DenseValues {
  enum class Form : uint8_t {
    kFixed,    // `width` bytes each in `values`.
    kOffsets,  // `values` has a leading zero and then the end of each value in `data`.
    kBits,     // In `bits`.
  };

  DenseValues(Form form, size_t width);
  // The form that a plain flat type takes.
  static DenseValues For(const DataType& type);

  // Makes room for `count` more values of the form kOffsets, and returns where their ends go.
  int32_t* ExtendOffsets(size_t count) { return values.Extend<int32_t>(count); }

  // Appends the rows of a column of the same form, which has no nulls and is not coded.
  void Append(const Column& column);

  // `valid` has one set bit for each value; pass null when no row is null.
  Column Finish(const DataType& type, Bitmap* valid) &&;

  Form form;
  size_t width;
  size_t count = 0;
  Buffer values;
  Buffer data;
  Bitmap bits;
};

}  // namespace lakesift
