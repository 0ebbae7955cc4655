#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "column/variant_path.h"
#include "expr/field_matcher.h"

namespace lakesift {

// A top-level column's position, then that of each struct field on the way down.
using FieldPath = std::vector<size_t>;

// A column or struct field of a table, as a scan names it.
struct ColumnRef {
  FieldPath path;
  // Named by the whole path, joined with dots; nullable if any field on the path is.
  Field field;
  // Unless it is empty, `path` is that of a Variant, and `field` is this part of it.
  VariantPath within{};
  bool rounds = false;  // Whether that part takes the field's type as CAST would give it.
};

// The columns that a scan uses. Everything else refers to one by its position here, its *slot*.
//
// A name matches exactly, or else uniquely ignoring case. An unknown name is an Error that
// suggests the nearest.
class ColumnSlots {
 public:
  // What else to say of a column that is not there. It may be empty.
  using Advice = std::function<std::string(std::string_view column)>;

  // `fields` must outlive this. Those past the first `listed` are found only by name.
  ColumnSlots(std::span<const Field> fields, size_t listed, Advice advice = {})
      : fields_(fields), listed_(listed), advice_(std::move(advice)) {}

  // Each returns the slot, which is the same whenever the column is.
  size_t Add(FieldPath path);
  size_t Add(std::span<const std::string> name_parts);
  // A column's own name, or else a dotted name whose parts may be in double quotes.
  size_t AddByText(std::string_view name);
  size_t AddWithin(const FieldPath& variant, VariantPath within, DataType type, bool rounds);

  // The Variant that the first of the parts name, if they name one. Its path has a step for each.
  std::optional<FieldPath> FindVariant(std::span<const std::string> name_parts);

  // Whether `name` is that of a top-level column.
  bool Has(std::string_view name) { return FindColumn(name).has_value(); }

  std::span<const Field> fields() const { return fields_; }
  std::span<const Field> listed() const { return fields_.first(listed_); }
  const std::vector<ColumnRef>& columns() const { return columns_; }
  const Field& field(size_t slot) const { return columns_[slot].field; }

 private:
  std::optional<size_t> FindColumn(std::string_view name) { return FindAmong(fields_, name); }
  std::optional<size_t> FindAmong(std::span<const Field> siblings, std::string_view name);

  std::span<const Field> fields_;
  size_t listed_;
  Advice advice_;
  std::unordered_map<const Field*, FieldIndex> indexes_;  // By the first of the siblings.
  std::map<FieldPath, size_t> slots_;
  std::map<std::string, size_t> slots_within_;
  std::vector<ColumnRef> columns_;
};

// The field at `path`.
const Field& FieldAt(std::span<const Field> fields, const FieldPath& path);

}  // namespace lakesift
