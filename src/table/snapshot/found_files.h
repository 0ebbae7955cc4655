#pragma once

#include "table/snapshot/file_search.h"

namespace lakesift {

// What a search has found, in source order.
struct FoundFiles {
  // Judges a file by the bounds that metadata states for the targets. If that leaves it, they are
  // taken, and the caller must add the file.
  bool Admit(const FilePartition& partition, std::span<Bounds> stated, const FileSearch& search);
  void Append(FoundFiles&& more);
  // For a top-N without a filter: drops the files that have only worse rows than enough others.
  // All must be part of the table, and have their deletes.
  void DropOutranked(const FileSearch& search);
  // Stable.
  void Sort(const std::function<bool(const DataFile&, const DataFile&)>& precedes);
  // Those of these positions, in this order.
  void Keep(std::span<const size_t> positions);

  std::vector<DataFile> files{};
  std::vector<Bounds> bounds{};  // Of each target, for one file after another.
  uint64_t skipped_by_partition = 0;
  uint64_t skipped_by_statistics = 0;
  Metadata notes{};  // For people, about the metadata that was read.
};

}  // namespace lakesift
