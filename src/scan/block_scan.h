#pragma once

#include "scan/segment_job.h"

namespace lakesift {

struct PlacedRecord {
  CorruptRecord record;
  uint64_t rows_before = 0;  // Of its block's result.
};

struct BlockResult {
  std::vector<RowBatch> batches;
  // In order. Unless the plan goes on after them, there is at most one, and it ends the batches.
  std::vector<PlacedRecord> corrupt;
};

// Runs a plan over the blocks of one file. The filter's columns are converted at every row, so that
// what is found corrupt does not depend on an order of evaluation; the rest only where rows pass.
// Errors name the file. Thread-safe.
class BlockScan {
 public:
  // `plan` and `run` must outlive this. Without `finish`, columns get their final layout.
  BlockScan(const ScanPlan& plan, Run& run, MappingPtr mapping, SegmentColumns::Finisher finish);

  // The result must not outlive this, nor `wanted`. With that, only its rows may then be read.
  std::unique_ptr<BlockStream> Open(const RowRanges* wanted = nullptr) const;
  std::unique_ptr<Block> Next(BlockStream& blocks) const;
  // Of all rows; or of those that `wanted`, which counts from the start of the file, has.
  BlockResult Read(const Block& block, const RowRanges* wanted = nullptr) const;

 private:
  struct Part;

  Part ReadPart(const Block& block, const Selection& rows) const;

  const ScanPlan& plan_;
  Run& run_;
  MappingPtr mapping_;
  SegmentColumns::Finisher finish_;
  std::vector<size_t> filter_slots_;
  std::vector<size_t> payload_slots_;
};

// Gives the records that come before row `rows_left` of their result the treatment that the plan
// asks for. For the consumer's thread.
void ReportCorrupt(const ScanPlan& plan, Run& run, std::span<const PlacedRecord> records,
                   uint64_t rows_left);

// With `could_skip`, the message says how to go on.
[[noreturn]] void FailCorrupt(const CorruptRecord& record, bool could_skip);

}  // namespace lakesift
