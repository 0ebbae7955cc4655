#pragma once

#include "source/database/fetch.h"

namespace lakesift::database {

// What a split reads.
struct SplitRange {
  Range range{};
  std::string storage_version{};  // Empty if the range does not depend on it.
};

// The rows of `fetch`, or of one split of it, read by several connections at one snapshot and given
// in the order of their ranges. Destroying the stream cancels them.
std::unique_ptr<BlockStream> StartReading(RelationPtr relation, std::shared_ptr<const Fetch> fetch,
                                          std::optional<SplitRange> split,
                                          const BlockRequest& request);

}  // namespace lakesift::database
