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
  const uint64_t directory_room =
      tiers.directory && table.listing().is_remote ? tiers.directory->capacity() : 0;
  if (tiers.memory.capacity() == 0 && directory_room == 0) return;

  plan.output = InputsOf(plan.output, plan.columns);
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
  const auto has_room = [&] {
    return (tiers.memory.capacity() > 0 && !tiers.memory.IsFullFor(visit)) ||
           execution.report()->counters.Get(&Metrics::bytes_read) < directory_room;
  };
  while (execution.Next() && has_room()) {
  }
}

}  // namespace lakesift
