#include "query/plan/open_for_scan.h"

#include <algorithm>

#include "query/plan/choose_files.h"
#include "source/sources.h"

namespace lakesift {
namespace {

bool HasRowIds(const ScanPlan& plan) {
  return std::ranges::any_of(plan.columns, [&](const ColumnRef& column) {
    return plan.table->VirtualColumnAt(column.path) == VirtualColumn::kRowId;
  });
}

std::shared_ptr<const OpenTable> OpenOnce(TableSourcePtr source, const OpenOptions& open,
                                          const ScanOptions& scan,
                                          std::optional<TableSchema> schema = {}) {
  const auto table = std::make_shared<OpenTable>(std::move(source), open, std::move(schema));
  if (!table->listing().is_remote && scan.order_by.empty()) table->KeepNoMetadata();
  return table;
}

ScanPlan PlanOver(TableSourcePtr source, const OpenOptions& open, const ScanOptions& scan,
                  std::optional<TableSchema> schema = {}) {
  return MakePlan(OpenOnce(std::move(source), open, scan, std::move(schema)), scan);
}

// The same scan of what `plan`, which is of an outline, leaves of its table.
ScanPlan PlanAgain(const ScanPlan& plan, TableSourcePtr expanded) {
  const OpenTable& outline = *plan.table;
  ScanOptions scan = plan.options;
  scan.now = plan.now;
  ScanPlan again = PlanOver(std::move(expanded), outline.options(), scan, outline.columns());
  again.options.now = plan.options.now;
  if (plan.reads_clock) again.outline = plan.table;
  // Only the first plan has tried the filter on the partitions that were ruled out.
  for (std::string& warning : plan.warnings->Messages()) {
    if (std::ranges::count(outline.listing().warnings, warning) == 0)
      again.warnings->Add(std::move(warning));
  }
  return again;
}

// Nothing where only the whole listing can give the schema or the row ids.
std::optional<ScanPlan> PlanFromOutline(const TableSourcePtr& outline, const OpenOptions& open,
                                        const ScanOptions& scan) {
  const ScanPlan plan = PlanOver(outline, open, scan);
  const std::optional<TableFile>& first = plan.table->columns().first;
  if (HasRowIds(plan) || (first && first->text() != nullptr && first->statistics().rows == 0))
    return std::nullopt;
  TableSourcePtr expanded = outline->Expand(RequestOf(plan), plan.files);
  return expanded ? std::optional(PlanAgain(plan, std::move(expanded))) : std::nullopt;
}

}  // namespace

ScanPlan PlanScan(const std::shared_ptr<const OpenTable>& table, const ScanOptions& scan) {
  if (!table->listing().is_outline || table->PrefersWhole())
    return MakePlan(table->Whole(scan.threads), scan);
  const ScanPlan plan = MakePlan(table, scan);
  const Request request = RequestOf(plan);
  if ((request.filter.empty() && !request.ranking) || HasRowIds(plan))
    return MakePlan(table->Whole(scan.threads), scan);
  TableSourcePtr expanded = table->source().Expand(request, {});
  table->NoteExpansion(expanded->listing());
  return PlanAgain(plan, std::move(expanded));
}

ScanPlan AsOfNow(const ScanPlan& plan) {
  if (!plan.outline) return MakePlan(plan.table, plan.options);
  const ScanPlan first = MakePlan(plan.outline, plan.options);
  TableSourcePtr expanded = plan.outline->source().Expand(RequestOf(first), first.files);
  if (!expanded)
    FailBadData("the files that the filter now leaves have other partition keys; open them again");
  return PlanAgain(first, std::move(expanded));
}

ScanPlan OpenForScan(const std::vector<std::string>& names, const OpenOptions& open,
                     const ScanOptions& scan) {
  const TableSourcePtr source = OpenSource(names, open, scan.where.filter.index() != 0);
  if (!source->listing().is_outline || source->listing().can_wait)
    return PlanScan(OpenOnce(source, open, scan), scan);
  try {
    if (auto plan = PlanFromOutline(source, open, scan)) return std::move(*plan);
  } catch (const Error& error) {
    // Where files give the schema, the whole listing may have what the outline lacked.
    if (source->listing().schema || error.kind() == ErrorKind::kCancelled) throw;
  }
  return PlanOver(OpenSource(names, open), open, scan);
}

}  // namespace lakesift
