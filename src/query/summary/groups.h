#pragma once

#include "query/summary/accumulator.h"
#include "query/summary/value_index.h"

namespace lakesift {

// Rows that all have one key, as far as a summary cares.
struct SettledRows {
  // One row for an aggregate, and how many it stands for.
  struct Part {
    Column value;
    uint64_t weight;
  };

  std::vector<Column> keys;  // Of one row.
  std::vector<Part> parts;   // By aggregate.
};

// The groups of some of a summary's rows. Use from one thread at a time. After an exception it is
// of no use.
class Groups {
 public:
  // `summary` must outlive this.
  explicit Groups(const Summary& summary);

  // The numbers of the groups.
  RowRange range() const;
  size_t ByteSize() const;

  // `batch` is of the summary's input.
  void Add(const RowBatch& batch);
  void Add(const SettledRows& rows);
  void Merge(const Groups& other);

  // The keys, and then the aggregates.
  RowBatch Results(RowRange groups, WarningLog& warnings) const;

 private:
  size_t size() const;
  // Writes the group of each row, and adds those that are new.
  void Number(std::span<const Column> keys, std::span<uint32_t> groups);
  std::vector<Column> KeysOf(RowRange groups) const;

  const Summary& summary_;
  // Each key's values are numbered. With one key, those are the groups. Each further key makes
  // pairs of the number so far and its own, which are numbered in turn.
  std::vector<ValueIndex> keys_;
  std::vector<WordIndex> pairs_;
  std::vector<std::unique_ptr<Accumulator>> accumulators_;
};

}  // namespace lakesift
