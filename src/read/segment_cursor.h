#pragma once

#include <functional>
#include <optional>

#include "read/segment_filter.h"

namespace lakesift {

// Soft limits on the memory that reading one segment takes.
struct ReadLimits {
  // For a reader that may hold `memory`. `batch_rows` is as in ScanOptions.
  static ReadLimits Within(uint64_t memory, size_t batch_rows, size_t columns, bool is_remote);
  // The memory within which columns of this cost are fetched once, in batches of a useful size.
  static uint64_t Needed(const ColumnCost& cost, size_t columns, bool is_remote);

  size_t batch_rows = SIZE_MAX;
  uint64_t batch_bytes = UINT64_MAX;
  // The bytes fetched, and those kept decompressed, for one *pass*: the rows that are filtered
  // together and whose payload is then fetched together.
  uint64_t pass_bytes = UINT64_MAX;
  // Above this for a page and a dictionary of every column, columns take turns in memory.
  uint64_t resident_bytes = UINT64_MAX;
};

// The rows of a pass over `slots`, of which `reread` are kept decompressed.
uint64_t PassRows(SegmentColumns& columns, std::span<const size_t> slots,
                  std::span<const size_t> reread, const ReadLimits& limits);

struct CursorRequest {
  RowRanges candidates{};
  std::span<const size_t> slots{};  // The columns of each batch. They must not repeat.
  SegmentColumns::Finisher finish{};
  ReadLimits limits{};
  uint64_t row_limit = UINT64_MAX;
  // Told which rows of each pass survived the filter.
  std::function<void(const Selection&)> on_filtered{};
  // Told the rows of each pass before the filter sees them.
  std::function<void(const Selection&)> on_pass{};
  // Unless it is null, each batch goes through this. It may throw BatchTooLarge.
  std::function<RowBatch(RowBatch)> complete{};
  bool expects_matches_throughout = false;  // So that the filter would spare few pages.
};

// Streams the candidate rows of a segment that pass its filter, in order. The payload is fetched
// and decoded only where rows survive.
class SegmentCursor {
 public:
  // `columns`, `filter` and the request's slots must outlive this.
  SegmentCursor(SegmentColumns& columns, SegmentFilter& filter, CursorRequest request);

  // A batch of at least one row, or nothing at the end.
  Resumable<std::optional<RowBatch>> Next();

  // The rows before this one have been dealt with.
  uint64_t position() const { return position_; }

 private:
  Resumable<bool> StartPass();
  std::span<const size_t> NextTurn(std::span<const size_t> slots);
  Resumable<RowBatch> ReadInTurns();
  RowBatch ReadTogether();
  Column Finish(size_t index, Column values) const;
  void SizeBatches(uint64_t bytes_per_row);

  SegmentColumns& columns_;
  SegmentFilter& filter_;
  CursorRequest request_;
  std::vector<size_t> reread_;
  std::vector<size_t> loaded_early_;  // With the filter's columns, to spare a round trip.
  bool take_turns_ = false;
  size_t batch_rows_ = 0;
  uint64_t pass_rows_ = 0;
  uint64_t next_pass_rows_ = 0;

  Selection pass_;
  uint64_t position_ = 0;
};

}  // namespace lakesift
