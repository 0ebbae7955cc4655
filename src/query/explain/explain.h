#pragma once

#include <string>

#include "query/plan/plan.h"

namespace lakesift {

// What a plan will do, as text. Opens no file that planning did not.
std::string DescribePlan(const ScanPlan& whole);

// What a run of `seconds` read and skipped.
std::string DescribeRun(const Metrics& metrics, double seconds);

}  // namespace lakesift
