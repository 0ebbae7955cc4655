#include "query/rows/rows.h"

#include "query/order/sorted_scan.h"
#include "query/run/sweep.h"
#include "query/summary/summary_scan.h"

namespace lakesift {

std::unique_ptr<BatchSource> StartRows(const ScanPlan& plan, Run& run) {
  if (plan.mixing) return StartMixed(plan, run);
  if (plan.options.offset > 0) return StartAtOffset(plan, run);
  if (plan.summary) return ScanSummary(plan, run);
  return plan.is_in_source_order() ? Start(Sweep::Of(plan, run)) : ScanSorted(plan, run);
}

ScanPlan WithRawOutput(ScanPlan plan) {
  plan.output = InputsOf(plan.output, plan.columns);
  return plan;
}

}  // namespace lakesift
