#pragma once

#include "column/column.h"

namespace lakesift {

// Gives a plain column the layout of `field`, whose plain type it must have. This is the last step
// before a column leaves, so it also checks what Arrow demands: UTF-8, times within a day, the
// sizes of fixed lists, and no nulls where the field allows none. May throw BatchTooLarge.
Column WithLayout(const Column& column, const Field& field);

}  // namespace lakesift
