#pragma once

#include <set>

#include "table/snapshot/layout.h"

namespace lakesift::delta {

// What a version's protocol and metaData actions say. Immutable.
struct Definition {
  // Throws for a reader version or feature that is not supported.
  static Definition Of(const JsonTree& protocol, const JsonTree& metadata);

  // The first of a field's stored names is the one that partitions and statistics use.
  Layout layout{};
  std::vector<size_t> partition_columns{};
  std::set<int32_t> widened_fields{};  // By id.
  Metadata description{};
};

}  // namespace lakesift::delta
