#include "scan/deferred_scan.h"

#include <deque>

#include "scan/extract.h"
#include "scan/top_n.h"

namespace lakesift {
namespace {

class DeferredScan final : public BatchSource {
 public:
  DeferredScan(const ScanPlan& plan, Run& run) : plan_(plan), run_(run), files_(plan, run) {}

  std::optional<RowBatch> Next() override {
    if (ready_.empty() && (!winners_ || fetched_ < winners_->size()))
      run_.Execute([this] { FetchMore(); });
    if (ready_.empty()) return std::nullopt;
    RowBatch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

 private:
  // Winners are fetched all at once if they fit the budget, and else in as many rounds as it takes.
  void FetchMore() {
    if (!winners_) {
      winners_ = FindRows();
      if (winners_->empty()) return;
      bytes_per_row_ = GuessBytesPerRow();
    }
    // Rows are in memory twice, as read and as arranged.
    const size_t count = std::clamp<uint64_t>(run_.budget().limit() / 8 / bytes_per_row_, 1,
                                              winners_->size() - fetched_);
    const FetchedRows rows =
        FetchRows(files_, std::span(*winners_).subspan(fetched_, count), plan_.order.empty());
    uint64_t bytes = 0;
    for (RowBatch& batch :
         Arrange(rows, plan_.output, run_.allowances().read.batch_rows, run_.pool())) {
      bytes += batch.ByteSize();
      ready_.push_back(std::move(batch));
    }
    bytes_per_row_ = bytes / count + kBookkeepingPerRow;
    fetched_ += count;
    run_.AddProgress(0.5 * static_cast<double>(count) / static_cast<double>(winners_->size()));
  }

  std::vector<RowId> FindRows() {
    if (const auto* positions = std::get_if<std::vector<uint64_t>>(&plan_.chosen_rows))
      return Locate(files_, *positions);
    if (const auto* ids = std::get_if<std::vector<RowId>>(&plan_.chosen_rows)) return *ids;
    return FindTopRows(files_);
  }

  // From the segment of the first winner. It errs high, since dictionaries hide the size of values.
  uint64_t GuessBytesPerRow() {
    const RowId first = winners_->front();
    CheckInRange(files_, first);
    const MappingPtr mapping = files_.Get(first.file);
    const std::span<const SegmentInfo> segments = mapping->file().reader->segments();
    size_t index = 0;
    while (first.row >= segments[index].first_row + segments[index].rows) ++index;
    SegmentJob job(plan_, run_, mapping, {index});
    const uint64_t decoded =
        job.Here([&] { return job.columns().CostOf(plan_.output.slots).decoded; });
    return decoded / job.info().rows + 24 * plan_.output.slots.size() + kBookkeepingPerRow;
  }

  static constexpr uint64_t kBookkeepingPerRow = 32;

  const ScanPlan& plan_;
  Run& run_;
  MappingCache files_;
  std::optional<std::vector<RowId>> winners_;
  size_t fetched_ = 0;
  uint64_t bytes_per_row_ = 0;
  std::deque<RowBatch> ready_;
};

}  // namespace

std::unique_ptr<BatchSource> ScanDeferred(const ScanPlan& plan, Run& run) {
  return std::make_unique<DeferredScan>(plan, run);
}

}  // namespace lakesift
