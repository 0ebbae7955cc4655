#include "query/plan/choose_files.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "expr/evaluate.h"
#include "expr/prune/predict.h"
#include "table/read_mapping.h"

namespace lakesift {
namespace {

// Evaluates the parts of the filter that read only what a path tells.
bool MayHaveRows(const ScanPlan& plan, size_t file, WarningLog& failures) {
  SlotColumns known;
  const auto is_known = [&](size_t slot) {
    if (known.contains(slot)) return true;
    auto value = ValueFromPath(*plan.table, file, plan.columns[slot]);
    if (value) known.emplace(slot, std::move(*value));
    return value.has_value();
  };
  const auto is_refuted = [&](const Predicate& part) {
    // The rows of a file that stays are counted when they are read.
    if (!part.left || !std::ranges::all_of(part.slots, is_known) ||
        Evaluator().Run(part, known, 1).Get(0))
      return false;
    if (part.computes) Evaluator(&failures).Run(part, known, 1);
    return true;
  };
  const auto bounds_of = [&](size_t slot) {
    return is_known(slot) ? Bounds::OfConstant(known.at(slot)) : Bounds();
  };
  return std::ranges::all_of(plan.filter, [&](const Conjunct& conjunct) {
    return MayHold(*conjunct.predicate, is_refuted, bounds_of);
  });
}

const Filter kNoFilter;

}  // namespace

Request RequestOf(const ScanPlan& plan) {
  Request request{
      plan.options.pruning.statistics ? plan.filter : kNoFilter, {}, plan.options.threads};
  for (const ColumnRef& column : plan.columns) {
    request.columns.push_back(plan.table->ListedColumnOf(column));
    request.paths.push_back(plan.table->ListedPathOf(column));
  }
  if (!plan.order.empty() && !plan.order[0].term && plan.options.limit &&
      plan.options.pruning.statistics)
    request.ranking = {plan.order[0].slot, plan.order[0].descending, plan.order[0].nulls_first,
                       *plan.options.limit};
  return request;
}

void ChooseFiles(ScanPlan& plan) {
  plan.skipped = plan.table->listing().skipped;
  const Request request = RequestOf(plan);
  const auto judge = request.filter.empty() ? nullptr : plan.table->source().JudgeOf(request);
  const std::span<const Part> parts = plan.table->parts();
  WarningLog failures;
  for (size_t file = 0; file < parts.size(); ++file) {
    CheckCancelled();
    const Skip skip = !MayHaveRows(plan, file, failures) ? Skip::kByPartition
                      : judge                            ? judge(file)
                                                         : Skip::kNone;
    if (skip == Skip::kByPartition) {
      plan.skipped.files_skipped_by_partition += parts[file].file_count;
    } else if (skip == Skip::kByStatistics) {
      plan.skipped.files_skipped_by_statistics += parts[file].file_count;
      plan.files_out_of_bounds.push_back(file);
    } else {
      plan.files.push_back(file);
    }
  }
  for (std::string& message : failures.Messages()) plan.warnings->Add(std::move(message));
}

std::vector<uint32_t> OfferProvenFiles(
    const ScanPlan& plan, const std::function<bool(uint32_t file, uint64_t rows)>& take) {
  std::vector<uint32_t> files = plan.files;
  if (!plan.options.pruning.statistics || plan.chosen_rows.index() != 0) return files;
  // What is known of a file's rows leaves the deleted ones out already.
  const Filter filter(plan.filter.begin(), plan.filter.end() - (plan.live_slot ? 1 : 0));
  const Request planned = RequestOf(plan);
  const Request request{filter, planned.columns, planned.threads, planned.paths};
  const auto all_pass = plan.table->source().ProofOf(request);
  if (!all_pass) return files;
  std::erase_if(files, [&](uint32_t file) {
    const std::optional<uint64_t> known = plan.table->RowsOf(file);
    return known && all_pass(file) && take(file, *known);
  });
  return files;
}

}  // namespace lakesift
