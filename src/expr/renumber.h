#pragma once

#include <functional>

#include "expr/predicate.h"

namespace lakesift {

// The same predicate, for a reader that has the columns in other slots.
PredicatePtr Renumbered(const Predicate& predicate, const std::function<size_t(size_t)>& new_slot);

}  // namespace lakesift
