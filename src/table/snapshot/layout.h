#pragma once

#include "column/column.h"
#include "column/scalar.h"
#include "column/text/json_tree.h"
#include "expr/names.h"

// The columns of an Iceberg or Delta table, and how they are found in its data files.

namespace lakesift {

struct TableField {
  // Without a `type`, the field is unreadable, since `format` has one of that `name`.
  void MakeFlat(std::optional<DataType> type, std::string_view format, std::string_view name);
  // These make the type of `field` from the members, which they name as Arrow does.
  void MakeStruct(std::vector<TableField> fields);
  void MakeList(TableField item);
  void MakeMap(TableField key, TableField value);

  // What a file that lacks the field has in every row.
  Column Default() const;

  Field field{};   // Of a plain type.
  int32_t id = 0;  // No other field of the table has it, at any depth.
  std::vector<std::string> stored_names{};
  JsonTree initial_default{};  // As Iceberg writes single values.
  // A struct's fields, a list's item, or a map's key and value.
  std::vector<TableField> members{};
};

struct Layout {
  Schema ToSchema() const;
  // Requires `path` to pass through structs only.
  const TableField& At(const FieldPath& path) const;
  // The way to a field through structs; empty if there is none.
  FieldPath PathOf(int32_t id) const;
  // The way down a column by the first field of each struct.
  FieldPath FirstLeafOf(size_t column) const;

  std::vector<TableField> columns{};
  // Ids decide in a file that has them, and else names. If neither may, the file is refused.
  bool matches_ids = true;
  bool matches_names = true;
  bool ignores_case = false;
  bool julian_dates = false;  // As in OpenOptions.
};

// The type that both formats write as "decimal(9, 2)". Nothing for any other name.
std::optional<DataType> ParseDecimalType(std::string_view name);
DataType TimestampType(TimeUnit unit, bool is_instant);
// Whether a flat type has this value.
bool Fits(const Scalar& value, const DataType& type);
// One row, which is null without a value.
Column SingleOrNull(const DataType& type, const std::optional<Scalar>& value);

}  // namespace lakesift
