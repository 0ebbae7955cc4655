#include "scan/open_for_scan.h"

#include <algorithm>

namespace lakesift {
namespace {

// Nothing where only the whole listing can give the schema or the row ids.
std::optional<ScanPlan> PlanFromOutline(FileList outline, const OpenOptions& open,
                                        const ScanOptions& scan) {
  const auto table = std::make_shared<const FileTable>(std::move(outline), open);
  const ScanPlan plan = MakePlan(table, scan);
  const bool has_row_ids =
      std::any_of(plan.columns.begin(), plan.columns.end(), [&](const ColumnRef& column) {
        return table->VirtualColumnAt(column.path) == VirtualColumn::kRowId;
      });
  const std::optional<TableFile>& first = table->columns().first;
  if (has_row_ids || (first && first->text() != nullptr && first->statistics().rows == 0))
    return std::nullopt;
  FileList list = table->list().Expanded(plan.files);
  if (list.keys.size() > table->list().keys.size()) return std::nullopt;
  return MakePlan(std::make_shared<const FileTable>(std::move(list), open, table->columns()), scan);
}

}  // namespace

ScanPlan OpenForScan(const std::vector<std::string>& sources, const OpenOptions& open,
                     const ScanOptions& scan) {
  const bool may_prune = scan.where.filter.index() != 0 && (open.schema || !open.union_by_name);
  FileList list = may_prune ? FileList::Outline(sources, open) : FileList::Of(sources, open);
  if (list.is_outline) {
    try {
      if (auto plan = PlanFromOutline(std::move(list), open, scan)) return std::move(*plan);
    } catch (const Error&) {
      // The whole listing either has what the outline lacked, or gives the same error.
    }
    list = FileList::Of(sources, open);
  }
  return MakePlan(std::make_shared<const FileTable>(std::move(list), open), scan);
}

}  // namespace lakesift
