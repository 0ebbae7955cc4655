#pragma once

#include <mutex>

#include "query/order/run_merger.h"
#include "query/run/run.h"

namespace lakesift {

// What a Sorter takes for the result of a plan.
struct SortInput {
  Projection columns;         // The slots of the output, and then the keys that are not among them.
  std::vector<SortKey> keys;  // By their positions there.

  static SortInput Of(const ScanPlan& plan, std::span<const SortKey> order);
};

// Sorts any number of rows within a bound on memory; what does not fit goes to temporary files, as
// sorted runs. Ties keep the order in which they were added. Use from the consumer's thread.
class Sorter {
 public:
  // `keys` are as for SortRows. Only the first `limit` rows are kept. `run` must outlive this.
  Sorter(std::vector<SortKey> keys, std::optional<uint64_t> limit, uint64_t memory, Run& run);

  // The rows of a batch that may still win, given that it will be added after all so far.
  // Thread-safe.
  RowBatch Trimmed(RowBatch batch) const;
  void Add(RowBatch batch);
  // The next batch of `output`, whose slots are the first columns of those added. `batch_rows` is
  // as in ScanOptions. Nothing may be added afterwards.
  std::optional<RowBatch> Next(const Projection& output, size_t batch_rows);

 private:
  // The next few batches; none at the end.
  std::deque<RowBatch> Take(const Projection& output, size_t batch_rows);

  // The rest run in a task.
  void Relieve();
  void SortPile();
  void SpillSorted(SpilledRun& run);
  void MergeUntilRunsFit();
  uint64_t MemoryToMerge(const SpilledRun& run) const;
  bool StartRound();
  void Keep(RowBatch batch);

  const std::vector<SortKey> keys_;
  const uint64_t limit_;
  const uint64_t memory_;
  const uint64_t chunk_bytes_;
  Run& run_;

  Pile pile_;
  uint64_t pile_rows_ = 0;
  uint64_t pile_bytes_ = 0;
  Bytes order_;
  std::span<const RowRef> sorted_;  // What is left of the order.
  uint64_t bytes_per_row_ = 1;

  std::vector<SpilledRun> runs_;
  std::optional<RunMerger> merger_;
  uint64_t given_ = 0;
  std::deque<RowBatch> ready_;

  mutable std::mutex cutoff_mutex_;
  PredicatePtr cutoff_;
};

}  // namespace lakesift
