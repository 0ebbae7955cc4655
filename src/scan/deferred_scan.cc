#include "scan/deferred_scan.h"

#include <algorithm>
#include <deque>

#include "scan/carried_top_n.h"
#include "scan/extract.h"
#include "scan/top_n.h"

namespace lakesift {
namespace {

class DeferredScan final : public BatchSource {
 public:
  DeferredScan(const ScanPlan& plan, Run& run) : plan_(plan), run_(run), files_(plan, run) {}

  std::optional<RowBatch> Next() override {
    if (!std::exchange(has_started_, true)) {
      std::optional<std::vector<RowId>> found;
      run_.Execute([&] { found = FindRows(); });
      if (found) winners_ = std::move(*found);
      if (!found) carried_ = ScanCarryingRows(plan_, run_);
    }
    if (carried_) return carried_->Next();
    if (ready_.empty() && fetched_ < winners_.size()) run_.Execute([this] { FetchMore(); });
    return TakeFirst(ready_);
  }

 private:
  static constexpr uint64_t kBookkeepingPerRow = 32;

  std::optional<std::vector<RowId>> FindRows() {
    if (const auto* positions = std::get_if<std::vector<uint64_t>>(&plan_.chosen_rows))
      return Locate(files_, *positions);
    if (const auto* ids = std::get_if<std::vector<RowId>>(&plan_.chosen_rows)) {
      CheckNotDeleted(files_, *ids);
      return *ids;
    }
    return FindTopRows(files_);
  }

  // Winners are fetched all at once if they fit the budget, and else in as many rounds as it takes.
  void FetchMore() {
    const std::span<const RowId> left = std::span(winners_).subspan(fetched_);
    if (!plan_.table->is_repeatable()) return Fetch(left, UINT64_MAX);
    if (fetched_ == 0) bytes_per_row_ = GuessBytesPerRow();
    // Rows are in memory twice, as read and as arranged.
    const uint64_t limit = run_.budget().limit();
    for (size_t count = std::clamp<uint64_t>(limit / 8 / bytes_per_row_, 1, left.size());;
         count = CeilDiv(count, 4)) {
      try {
        return Fetch(left.first(count), limit / 4);
      } catch (const BatchTooLarge&) {
        if (count == 1) throw;
      }
    }
  }

  void Fetch(std::span<const RowId> ids, uint64_t most_bytes) {
    const FetchedRows rows = FetchRows(files_, ids, plan_.order.empty(), most_bytes);
    uint64_t bytes = 0;
    for (RowBatch& batch :
         Arrange(rows, plan_.output, run_.allowances().read.batch_rows, run_.pool())) {
      bytes += batch.ByteSize();
      ready_.push_back(std::move(batch));
    }
    bytes_per_row_ = bytes / ids.size() + kBookkeepingPerRow;
    fetched_ += ids.size();
    run_.AddProgress(0.5 * static_cast<double>(ids.size()) / static_cast<double>(winners_.size()));
  }

  // From the segment of the first winner. Dictionaries hide the size of values, so it may be far
  // too low; the round is then given up for a smaller one.
  uint64_t GuessBytesPerRow() {
    const RowId first = winners_.front();
    CheckInRange(files_, first);
    const MappingPtr mapping = files_.Get(first.file);
    const uint64_t least = 24 * plan_.output.slots.size() + kBookkeepingPerRow;
    if (mapping->file().forward) return least;
    const std::span<const SegmentInfo> segments = mapping->file().reader->segments();
    size_t index = 0;
    while (first.row >= segments[index].first_row + segments[index].rows) ++index;
    SegmentJob job(plan_, run_, mapping, {index});
    return least + job.Here([&] { return job.columns().CostOf(plan_.output.slots).decoded; }) /
                       job.info().rows;
  }

  const ScanPlan& plan_;
  Run& run_;
  MappingCache files_;
  bool has_started_ = false;
  std::unique_ptr<BatchSource> carried_;  // In place of all that follows.
  std::vector<RowId> winners_;
  size_t fetched_ = 0;
  uint64_t bytes_per_row_ = 0;
  std::deque<RowBatch> ready_;
};

}  // namespace

std::unique_ptr<BatchSource> ScanDeferred(const ScanPlan& plan, Run& run) {
  return std::make_unique<DeferredScan>(plan, run);
}

}  // namespace lakesift
