#include <deque>
#include <map>

#include "query/order/pile.h"
#include "query/plan/choose_files.h"
#include "query/rows/rows.h"
#include "query/run/sweep.h"

namespace lakesift {
namespace {

// Takes the rows that metadata proves to come first off the front of `sweep`, up to `most`.
uint64_t SkipByMetadata(Sweep& sweep, uint64_t most) {
  std::map<uint32_t, uint64_t> proven;
  OfferProvenFiles(sweep.plan, [&](uint32_t file, uint64_t rows) {
    proven[file] = rows;
    return false;
  });
  uint64_t left = most;
  // Returns whether nothing is left of it.
  const auto skip = [&](Sweep::File& file) {
    if (const auto known = proven.find(file.number);
        known != proven.end() && known->second <= left) {
      left -= known->second;
      return true;
    }
    const MappingPtr mapping = sweep.map_file(file.number);
    if (!mapping->file().reader) return false;
    for (const LiveSegment& live : LiveSegments(sweep.plan, sweep.run, *mapping, false)) {
      if (!live.conjuncts.empty()) return false;
      const SegmentInfo& segment = mapping->file().reader->segments()[live.index];
      const uint64_t skipped = std::min(left, segment.rows);
      left -= skipped;
      file.first_row = segment.first_row + skipped;
      if (skipped < segment.rows) return false;
    }
    return true;
  };
  sweep.files.erase(sweep.files.begin(), std::ranges::find_if_not(sweep.files, skip));
  return most - left;
}

// Rows that are left out are never computed or checked, so all come raw while any has to be.
class OffsetScan final : public BatchSource {
 public:
  OffsetScan(const ScanPlan& plan, Run& run)
      : plan_(plan), raw_(WithRawOutput(plan)), run_(run), left_(plan.options.offset) {
    raw_.options.offset = 0;
    if (plan.table->listing().needs_consumer) StartInput();
  }

  bool IsReady() override { return !ready_.empty() || (rows_ && rows_->IsReady()); }

  std::optional<RowBatch> Next() override {
    if (plan_.options.limit && *plan_.options.limit <= plan_.options.offset) return std::nullopt;
    if (!rows_) StartInput();
    while (ready_.empty()) {
      std::optional<RowBatch> batch = rows_->Next();
      if (!batch || is_final_) return batch;
      const uint64_t first = std::min<uint64_t>(left_, batch->rows);
      left_ -= first;
      if (first < batch->rows) run_.Execute([&] { Finish(std::move(*batch), first); });
    }
    RowBatch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

 private:
  void StartInput() {
    const Listing& listing = plan_.table->listing();
    if (!plan_.is_in_source_order() || !listing.is_repeatable ||
        plan_.table->source().delegate() != nullptr) {
      rows_ = StartRows(raw_, run_);
      return;
    }
    Sweep sweep = Sweep::Of(plan_, run_);
    run_.Execute([&] { left_ -= SkipByMetadata(sweep, left_); });
    if (sweep.limit) *sweep.limit -= std::min(*sweep.limit, plan_.options.offset - left_);
    is_final_ = left_ == 0;
    if (!is_final_) sweep.output = raw_.output;
    rows_ = Start(std::move(sweep));
  }

  void Finish(RowBatch batch, uint64_t first) {
    if (batch.columns.empty() && plan_.output.terms.empty()) {
      ready_.push_back({batch.rows - first});
      return;
    }
    std::vector<RowRef> rows;
    for (auto row = static_cast<uint32_t>(first); row < batch.rows; ++row) rows.push_back({0, row});
    Arrange(
        {WholeOf(std::move(batch))}, rows, run_.budget().limit() / 8, &plan_.output,
        [&](RowBatch done) { ready_.push_back(std::move(done)); }, &run_.report()->warnings);
  }

  const ScanPlan& plan_;
  ScanPlan raw_;
  Run& run_;
  uint64_t left_;
  bool is_final_ = false;
  std::unique_ptr<BatchSource> rows_;
  std::deque<RowBatch> ready_;
};

}  // namespace

std::unique_ptr<BatchSource> StartAtOffset(const ScanPlan& plan, Run& run) {
  return std::make_unique<OffsetScan>(plan, run);
}

}  // namespace lakesift
