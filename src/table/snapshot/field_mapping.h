#pragma once

#include <unordered_map>
#include "table/file_view.h"
#include "table/snapshot/layout.h"

namespace lakesift {

// From the fields that one file stores to those of a layout: matched by id or name at every depth,
// widened, and filled in with their defaults. Immutable.
class FieldMapping {
 public:
  // Both must outlive this. Throws for a file whose fields cannot be told.
  FieldMapping(const Layout& layout, const Schema& stored);

  // Of the field at `path` of `columns`: those of the layout, or others that the table has had.
  ColumnSource Locate(std::span<const TableField> columns, const FieldPath& path) const;

  // Which of `stored` holds `wanted`. It is likely to be at `hint`, or soon after.
  std::optional<size_t> Find(std::span<const Field> stored, const TableField& wanted,
                             size_t hint) const;

 private:
  const Layout& layout_;
  const Schema& stored_;
  bool uses_ids_;
  // A wide file has one of these.
  std::unordered_map<int32_t, size_t> columns_by_id_;
  std::unordered_multimap<std::string, size_t> columns_by_lower_name_;
};

}  // namespace lakesift
