#pragma once

#include "table/table_source.h"

// The kinds of table.
namespace lakesift {

// Lists the table that `names` are. The result may be an outline that can wait; with
// `may_outline`, any outline.
TableSourcePtr OpenSource(const std::vector<std::string>& names, const OpenOptions& options,
                          bool may_outline = false);
TableSourcePtr OpenSource(std::shared_ptr<Source> source, const OpenOptions& options);

// The names under which a stored split may hold a part's details.
std::vector<std::string> StoredKinds();
// The table that is only `part`. It contacts nothing, and throws if the details are not sound.
TableSourcePtr RestoreSource(const StoredPart& part, const OpenOptions& options);

// Drops the options that choose among a table's versions, which a stored part has settled.
void ForgetVersionOptions(OpenOptions& options);

}  // namespace lakesift
