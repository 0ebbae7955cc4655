#pragma once

#include "query/run/segment.h"
#include "query/run/segment_job.h"

namespace lakesift {

// One pass over some of a plan's files, in source order. What it refers to must outlive the pass.
struct Sweep {
  struct File {
    uint32_t number = 0;
    // Exactly these rows, in place of those that pass the filter. One that the file does not have
    // is an out-of-range Error.
    std::optional<RowRanges> rows{};
    // These two are for a file of segments.
    uint64_t first_row = 0;                // Those before it are left out.
    std::optional<LiveSegment> segment{};  // Only this one is read.
  };

  // All that the plan asks for, but for its order.
  static Sweep Of(const ScanPlan& plan, Run& run);

  const ScanPlan& plan;
  Run& run;
  std::vector<File> files{};
  Projection output{};
  size_t batch_rows = 0;  // As in ScanOptions.
  std::optional<uint64_t> limit{};
  uint64_t memory = 0;
  double weight = 1;         // Its share of the run, for progress.
  bool counts_files = true;  // False if an earlier pass has added them to the metrics.
  std::function<MappingPtr(size_t file)> map_file{};
  // Unless it is null, each batch goes through this on a worker.
  std::function<RowBatch(RowBatch)> refine{};
  // Unless it is null, it is offered each segment of which every row passes, on a worker. One that
  // it takes is not read.
  std::function<bool(const ReadMapping& mapping, size_t segment)> settle{};
};

// The run's tasks must be stopped before the result is destroyed.
std::unique_ptr<BatchSource> Start(Sweep sweep);

[[noreturn]] void FailNoSuchRow(uint64_t row, const std::string& path, uint64_t rows);

}  // namespace lakesift
