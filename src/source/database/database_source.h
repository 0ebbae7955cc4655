#pragma once

#include "table/table_source.h"

// A table or a query of PostgreSQL or SQLite, as a table of one part.
namespace lakesift::database {

inline constexpr std::string_view kName = "database";

// Null unless `sources` or the options name a database.
TableSourcePtr TryOpen(const std::vector<std::string>& sources, const OpenOptions& options);
TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options);

}  // namespace lakesift::database
