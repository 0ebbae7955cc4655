#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "lakesift/batch.h"
#include "scan/execution.h"
#include "scan/extract.h"

namespace lakesift {

// Drains a run.
Rows Collect(std::shared_ptr<const Schema> schema, Execution& execution);

// Runs `fetch` on a worker of a new run of `plan`, and arranges the rows that it gives.
Rows CollectFetched(const ScanPlan& plan, const std::function<FetchedRows(MappingCache&)>& fetch);

}  // namespace lakesift
