#pragma once

#include <span>
#include <vector>

#include <deque>

#include "column/gather.h"
#include "scan/locate.h"

// Rows by identity. Call these on a worker.
namespace lakesift {

// Rows in the order that they were read in, and where each one that was asked for is among them.
struct FetchedRows {
  std::vector<RowBatch> pieces;  // In plain types.
  std::vector<RowRef> order;
};

// Reads the plan's output columns at `ids`, which may be unsorted and repeated. Segments are read
// in parallel, each with one batch of requests for all its columns. A row that a file does not
// have is an out-of-range Error. With `count_reads`, files and segments are added to the metrics.
// Throws BatchTooLarge as soon as several rows have taken up more than `most_bytes`.
FetchedRows FetchRows(MappingCache& files, std::span<const RowId> ids, bool count_reads,
                      uint64_t most_bytes = UINT64_MAX);

// Puts fetched rows in order, in batches of at most `batch_rows` and in their final layout.
std::vector<RowBatch> Arrange(const FetchedRows& rows, const Projection& output, size_t batch_rows,
                              WorkerPool& pool);

// Nothing if there is none.
std::optional<RowBatch> TakeFirst(std::deque<RowBatch>& batches);

}  // namespace lakesift
