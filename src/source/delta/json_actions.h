#pragma once

#include "source/delta/gatherer.h"
#include "source/delta/json_file.h"

namespace lakesift::delta {

// A commit that is cut between two lines looks whole, unless its commitInfo counts its files.
struct ActionCounts {
  ActionCounts& operator+=(const ActionCounts& other);
  // Of a whole file. Throws if some are missing.
  void Check() const;

  uint64_t actions = 0;
  // Of files. Those of changes count as added.
  uint64_t added = 0;
  uint64_t removed = 0;
  uint64_t stated_added = 0;
  uint64_t stated_removed = 0;
};

// Hands the file actions of `lines` to `gatherer`. Errors leave the path to the caller.
ActionCounts GatherLines(const Lines& lines, Gatherer& gatherer);

}  // namespace lakesift::delta
