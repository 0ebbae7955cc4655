#pragma once

#include "table/snapshot/snapshot.h"

// Iceberg and Delta tables as text for people.

namespace lakesift {

// What `inspect` shows.
std::string DescribeTable(const Snapshot& snapshot, std::span<const DataFile> files,
                          std::span<const Commit> history);

// What `explain` shows of reading the fields at `paths` from `files`. Those are what is left of
// `listed` files, besides the ones that were `skipped` in listing them.
void AddFileLines(std::span<const DataFile* const> files, size_t listed, const Metrics& skipped,
                  const Layout& layout, std::span<const FieldPath> paths, Metadata& lines);

}  // namespace lakesift
