#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "query/plan/plan.h"
#include "query/run/run.h"
#include "query/run/run_trace.h"
#include "read/drive.h"
#include "table/read_mapping.h"

namespace lakesift {

using MappingPtr = std::shared_ptr<const ReadMapping>;

// Reads a file's metadata and maps the plan's columns to it.
MappingPtr MapFile(const ScanPlan& plan, Run& run, size_t number);

// The conjuncts of `filter` that bounds do not prove true; nothing if they prove one false.
// Without `bounds_of`, all of them.
std::optional<std::vector<OpenConjunct>> OpenConjuncts(
    const Filter& filter, Run& run, const std::function<Bounds(size_t slot)>& bounds_of);

// A segment that statistics did not rule out.
struct LiveSegment {
  size_t index = 0;
  std::vector<OpenConjunct> conjuncts{};
};

// Prunes a file's segments by their statistics. With `counts`, the metrics show what that skips.
std::vector<LiveSegment> LiveSegments(const ScanPlan& plan, Run& run, const ReadMapping& mapping,
                                      bool counts = true);

// A segment that is being read, with its file open. Use from one thread at a time.
class SegmentJob {
 public:
  // `plan` and `run` must outlive this.
  SegmentJob(const ScanPlan& plan, Run& run, MappingPtr mapping, LiveSegment segment);
  ~SegmentJob();

  const SegmentInfo& info() const { return mapping_->file().reader->segments()[index_]; }
  SegmentColumns& columns() { return columns_; }
  SegmentFilter& filter() { return filter_; }

  // Runs `work`, and names the file and the segment in its errors.
  template <typename Work>
  auto Here(const Work& work) const {
    return WithPlace([&] { return Place(); }, work);
  }

  // Runs a reader's work with bytes from the file.
  template <typename T>
  T Finish(Resumable<T> work, Stage stage = Stage::kDecode) {
    meter_.Switch(stage);
    T result = Here([&] {
      while (Fetch* fetch = work.Advance()) fetch->Supply(Read(fetch->ranges(), stage));
      return work.Take();
    });
    meter_.Switch(std::nullopt);
    return result;
  }

  // The rows that the layers leave. If there are none, the segment is counted as skipped.
  RowRanges Prune(Pruning layers);
  // As SegmentFilter's.
  RowRanges LookUp(RowRanges candidates);
  // For the trace of a top-N: of the rows that pruning left, only these were searched.
  void NoteSearched(const RowRanges& rows);

  // As ReadLimits::Needed, along with the filter's columns.
  uint64_t MemoryToRead(std::span<const size_t> slots, const RowRanges& candidates);
  // Starts streaming batches, which Next() then gives.
  void Start(CursorRequest request);
  bool has_started() const { return cursor_.has_value(); }
  std::optional<RowBatch> Next() { return Finish(cursor_->Next()); }
  uint64_t position() const { return cursor_->position(); }

 private:
  std::string Place() const;
  std::vector<Bytes> Read(std::span<const ByteRange> ranges, Stage stage);
  void TracePasses(CursorRequest& request);

  Run& run_;
  MappingPtr mapping_;
  size_t index_;
  bool is_ranked_;
  StageMeter meter_;
  ReadContext context_;
  // In a traced run, once there are rows to read.
  std::optional<RowStrip> strip_;
  std::shared_ptr<const InputFile> input_;  // Of a cached file, null until a miss.
  std::unique_ptr<SegmentReader> reader_;
  SegmentColumns columns_;
  SegmentFilter filter_;
  std::optional<SegmentCursor> cursor_;
};

}  // namespace lakesift
