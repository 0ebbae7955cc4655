#pragma once

#include "source/delta/log.h"
#include "table/part.h"

// A commit's time is the one that it states, in a table with in-commit timestamps, and else that of
// its file. Errors name the file. Call these in a task, with a whole log.

namespace lakesift::delta {

std::vector<Commit> ReadHistory(Storage& storage, const Log& log);
// The last version at or before a time. Throws a not-found Error if there is none.
int64_t VersionAt(Storage& storage, const Log& log, int64_t millis);

}  // namespace lakesift::delta
