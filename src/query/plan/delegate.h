#pragma once

#include "query/plan/plan.h"

namespace lakesift {

// Offers a plan's filter, order and limit to `source`, and leaves it the filter that remains.
// `scope` is the plan's, and `where`, which may be null, has been bound in it.
void Delegate(const Pushable& source, const SyntaxPtr& where, Scope& scope, ScanPlan& plan);

// Whether it uses `_row` or `_row_id`.
bool NumbersRows(const ScanPlan& plan);

}  // namespace lakesift
