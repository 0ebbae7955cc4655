#pragma once

#include "column/text/json_tree.h"
#include "lakesift/open_options.h"

namespace lakesift::iceberg {

// The entry of a table's `metadata` that `version` asks for; null if the table has no snapshot yet.
// Throws a not-found Error that says what there is.
const JsonTree* ChooseSnapshot(const JsonTree& metadata, const VersionOptions& version);

// The 64 bits of a snapshot's id, which some writers take for unsigned.
int64_t SnapshotId(const JsonTree& json);

// `type` is "tag" or "branch".
std::vector<std::string> RefNames(const JsonTree& metadata, std::string_view type);

}  // namespace lakesift::iceberg
