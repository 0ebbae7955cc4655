#pragma once

#include "query/plan/plan.h"

namespace lakesift {

// Resolves names against a scan's result, where a projected struct field is a column of its own.
class ResultNames {
 public:
  // `plan` must outlive this. With `sees_table`, the names are the table's, virtual ones too.
  ResultNames(const ScanPlan& plan, bool sees_table);

  ColumnSlots& slots() { return slots_; }
  // The same expression, with the names that the table knows.
  SyntaxPtr InTable(const SyntaxPtr& node);
  // As an entry of the table's `columns`. Nothing for a part of a column.
  std::optional<std::string> EntryFor(const std::string& name);

 private:
  SyntaxPtr InTable(const FieldPath& in_result) const;

  const ScanPlan& plan_;
  bool is_table_;
  ColumnSlots slots_;
};

// As a list of columns names one.
std::string NameAsEntry(const Syntax& column);

// The plan of a query over the result of `plan`, as Scan::Narrow describes it. `where` may be null.
std::optional<ScanPlan> Narrowed(const ScanPlan& plan,
                                 const std::optional<std::vector<std::string>>& columns,
                                 const SyntaxPtr& where, std::optional<uint64_t> limit);

}  // namespace lakesift
