#pragma once

#include "expr/bind/bind.h"

namespace lakesift {

// Throws for a part of a Variant that is text only because nothing says what it is, and whose
// numbers would be ordered as such.
void CheckHasKnownOrder(const Syntax& node, const Term& term, const ColumnSlots& slots);

}  // namespace lakesift
