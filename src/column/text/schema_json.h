#pragma once

#include "column/text/json_tree.h"
#include "lakesift/types.h"

// A schema as a serialised split stores it. Reading checks all that later code relies on, and
// throws an invalid-argument Error.

namespace lakesift {

JsonTree ToJson(const Schema& schema);
Schema SchemaFromJson(const JsonTree& json);

}  // namespace lakesift
