#include "query/preload.h"

#include "io/cache/tiers.h"
#include "query/execution.h"
#include "query/run/sweep.h"

namespace lakesift {

void Preload(ScanPlan plan) {
  const OpenTable& table = *plan.table;
  const std::optional<Cache>& cache = table.options().cache;
  if (!cache) Fail(ErrorKind::kInvalidArgument, "preload needs a cache; open the table with one");
  // Only files are cached, and a pipe would be used up.
  if (!table.listing().is_repeatable || table.source().delegate() != nullptr) return;
  const CacheTiers& tiers = *cache->tiers();
  const bool fills_directory = tiers.directory && table.listing().is_remote;
  if (tiers.memory.capacity() == 0 && !fills_directory) return;

  plan.output.is_raw = true;
  plan.options.on_corrupt = OnCorrupt::Skip();
  CacheVisit visit;
  Execution execution(
      plan.options, plan.filter.size(),
      [&](Run& run) {
        run.StartPreload();
        visit = run.context().cache_visit;
        return Start(Sweep::Of(plan, run));
      },
      table.listing().is_remote);
  while (execution.Next() && (fills_directory || !tiers.memory.IsFullFor(visit))) {
  }
}

}  // namespace lakesift
