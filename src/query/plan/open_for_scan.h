#pragma once

#include "query/plan/plan.h"

namespace lakesift {

// Plans a scan of an open table, which may be an outline that can wait.
ScanPlan PlanScan(const std::shared_ptr<const OpenTable>& table, const ScanOptions& scan);

// Plans a scan of a table that nothing else will use, so that the folders and manifests which its
// filter rules out need not even be read. Schema and rows are those that the whole table would
// give.
ScanPlan OpenForScan(const std::vector<std::string>& names, const OpenOptions& open,
                     const ScanOptions& scan);

// The same scan, with the time at which this is called as its now().
ScanPlan AsOfNow(const ScanPlan& plan);

}  // namespace lakesift
