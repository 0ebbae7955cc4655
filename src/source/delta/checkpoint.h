#pragma once

#include "source/delta/gatherer.h"
#include "table/table_file.h"

namespace lakesift::delta {

// A checkpoint in Parquet, a part of one, or a sidecar. Errors name the file. Thread-safe.
class CheckpointFile {
 public:
  CheckpointFile(Storage& storage, const std::string& path);

  // The action of this name, such as "protocol", as JSON would have it; null if there is none.
  // `member` is one that such an action always has.
  JsonTree Find(std::string_view name, std::string_view member) const;
  // Reads stretches of rows side by side, and only the columns that the search needs.
  std::vector<Gathered> Gather(const GatherContext& context, const KeySet& superseded) const;

 private:
  TableFile file_;
};

}  // namespace lakesift::delta
