#pragma once

#include <functional>
#include <span>

#include "expr/predicate.h"
#include "expr/prune/bounds.h"

namespace lakesift {

// A guess from the bounds of a segment: whether a page that its own bounds do not rule out is
// likely to have a row at which all of `conjuncts` hold.
bool SeemsToPassInEveryPage(std::span<const PredicatePtr> conjuncts,
                            const std::function<Bounds(size_t slot)>& bounds_of);

}  // namespace lakesift
