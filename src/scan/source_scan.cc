#include "scan/source_scan.h"

#include <deque>

#include "scan/block_scan.h"
#include "scan/extract.h"

namespace lakesift {
namespace {

class SourceScan final : public BatchSource {
 public:
  SourceScan(const ScanPlan& plan, Run& run)
      : run_(run),
        scan_(plan, run, MapFile(plan, run, 0), nullptr),
        rows_left_(plan.files.empty() ? 0 : plan.options.limit.value_or(UINT64_MAX)),
        blocks_(scan_.Open()) {
    run.counters().Add(&Metrics::files_read, plan.files.size());
  }

  std::optional<RowBatch> Next() override {
    if (rows_left_ == 0) return std::nullopt;
    while (ready_.empty()) {
      const std::unique_ptr<Block> block = scan_.Next(*blocks_);
      if (!block) return std::nullopt;
      run_.Execute([&] {
        for (RowBatch& batch : scan_.Read(*block).batches) ready_.push_back(std::move(batch));
      });
    }
    std::optional<RowBatch> batch = TakeFirst(ready_);
    if (batch && batch->rows > rows_left_) batch->Truncate(rows_left_);
    rows_left_ -= batch ? batch->rows : 0;
    return batch;
  }

 private:
  Run& run_;
  const BlockScan scan_;
  uint64_t rows_left_;
  std::unique_ptr<BlockStream> blocks_;
  std::deque<RowBatch> ready_;
};

}  // namespace

std::unique_ptr<BatchSource> ScanSource(const ScanPlan& plan, Run& run) {
  return std::make_unique<SourceScan>(plan, run);
}

}  // namespace lakesift
