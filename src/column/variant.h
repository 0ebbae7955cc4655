#pragma once

#include <optional>
#include <span>

#include "column/column.h"
#include "column/variant_path.h"

// Parquet's Variant, shredded or not, as JSON.

namespace lakesift {

// Where a struct has the fields of a Variant, or of a shredded part of one.
struct VariantGroup {
  static VariantGroup Of(const DataType& type);

  std::optional<size_t> metadata;
  std::optional<size_t> value;
  std::optional<size_t> typed;
};

// Whether it is a struct of nothing but a Variant's fields.
bool HasVariantShape(const DataType& type);

// Requires that shape. Throws a bad-data Error for a damaged value.
Column VariantsAsJson(const Column& variants);

// The text of what each row has at `path`: a string without its quotes, and an object or an array
// as JSON. Null where it has null or nothing. `values` is a group, or the binary `value` of one.
Column VariantParts(const Column& metadata, const Column& values,
                    std::span<const VariantStep> path);

}  // namespace lakesift
