#pragma once

#include "read/forward/forward_file.h"
#include "source/paimon/file_mapping.h"

namespace lakesift::paimon {

// The rows that overlapping files give, in the order of their keys, as if they were one file.
//
// The merge goes in rounds. Each run reads a piece of keys ahead, and a round takes the records up
// to the least key at which a piece ends, since no later piece can hold one of those. Where a
// record is picked, the other columns are then decoded for the picked ones alone.
class MergedFile final : public ForwardFile {
 public:
  // `part` must outlive this.
  MergedFile(const Section& part, DataFileOpener open) : part_(part), open_(std::move(open)) {}

  const Schema& schema() const override { return part_.branch->schema; }
  Statistics statistics() const override { return part_.statistics(); }
  // Requires `request.context`.
  std::unique_ptr<BlockStream> Open(const BlockRequest& request) const override;

 private:
  const Section& part_;
  DataFileOpener open_;
};

}  // namespace lakesift::paimon
