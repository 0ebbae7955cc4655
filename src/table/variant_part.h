#pragma once

#include <optional>

#include "column/variant_path.h"
#include "table/file_view.h"

namespace lakesift {

// Where a file has one part of a Variant. Nothing else of the Variant is read.
struct VariantPart {
  // `path` is that of a field of `stored` that has a Variant's shape.
  static VariantPart Locate(const Schema& stored, FieldPath path, const VariantPath& within,
                            const DataType& wanted);

  ColumnSource text;  // Gives it as text, however each row holds it.
  // The shredded column, if a cast of that gives the same as a cast of its text.
  std::optional<FieldPath> shredded{};
  FieldPath residue{};  // The column of the values that did not fit there. It may have none.
};

}  // namespace lakesift
