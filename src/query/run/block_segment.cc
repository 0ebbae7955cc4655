#include "query/run/block_segment.h"

#include <algorithm>

#include "query/run/block_converter.h"

namespace lakesift {
namespace {

// Values can take several times the room of their text.
constexpr uint64_t kMemoryPerBlockByte = 16;

// What the segments of one file share.
struct BlockFile {
  const Sweep& sweep;
  const RowRanges* wanted;
  BlockConverter converter;
  double weight;
  size_t block_bytes;

  const TableFile& file() const { return converter.mapping().file(); }
};

class BlockSegment final : public Segment {
 public:
  BlockSegment(std::shared_ptr<const BlockFile> file, std::unique_ptr<BlockStream> blocks,
               uint64_t rows_before)
      : file_(std::move(file)),
        sweep_(file_->sweep),
        blocks_(std::move(blocks)),
        rows_before_(rows_before) {
    if (needs_consumer() && !blocks_) InFile([&] { Open(sweep_.memory); });
  }

  uint64_t need() const override { return kMemoryPerBlockByte * file_->block_bytes; }
  bool needs_consumer() const override {
    return !block_ && sweep_.plan.table->listing().needs_consumer;
  }

  Yield Step(const Allowance& allowance, const Follow& follow) override {
    if (failure_)
      FailBadData("{}{}", Describe(*failure_),
                  file_->wanted == nullptr ? " (on_corrupt can skip such records)" : "");
    StageMeter meter(sweep_.run.trace(), sweep_.run.counters());
    if (!block_) {
      const bool is_on_consumer = needs_consumer();
      meter.Switch(Stage::kCut);
      Cut(allowance.memory, follow);
      if (rows_.empty() || is_on_consumer) return {.is_last = rows_.empty()};
    }
    meter.Switch(Stage::kConvert);
    Yield yield;
    InFile([&] { yield = Convert(allowance.memory); });
    return yield;
  }

  void Suspend() override { batch_rows_ = 0; }

 private:
  void InFile(const std::function<void()>& work) const {
    WithPlace([&] { return file_->file().path; }, work);
  }

  ReadLimits LimitsWithin(uint64_t memory) const {
    return ReadLimits::Within(memory, sweep_.batch_rows, file_->converter.leaf_count(),
                              sweep_.run.context().round_trip_bytes > 0);
  }

  void Open(uint64_t memory) {
    const std::vector<FieldPath> paths = file_->converter.StoredPaths();
    blocks_ = file_->file().forward->Open(
        {sweep_.run.counters(), file_->block_bytes, paths,
         file_->wanted == nullptr && sweep_.run.jobs() > 1, file_->wanted,
         file_->converter.PushDown(), &sweep_.run.context(), LimitsWithin(memory),
         &sweep_.plan.delegated.request,
         sweep_.plan.delegated.is_paged ? 1 : sweep_.run.threads()});
  }

  // A stream cannot go back, so nothing here can be tried again.
  void Cut(uint64_t memory, const Follow& follow) try {
    const RowRanges* const wanted = file_->wanted;
    InFile([&] {
      if (!blocks_) Open(memory);
      const double before = blocks_->progress();
      // Only a block's rows tell whether any that is wanted comes after it.
      block_ = wanted != nullptr ? blocks_->NextPrepared() : blocks_->Next();
      sweep_.run.AddProgress(file_->weight * ((block_ ? blocks_->progress() : 1) - before));
    });
    const uint64_t end = wanted != nullptr ? wanted->ranges().back().end : UINT64_MAX;
    if (!block_ && wanted != nullptr) FailNoSuchRow(end - 1, file_->file().path, rows_before_);
    if (!block_) return;
    if (const uint64_t seen = wanted != nullptr ? block_->rows().end : 0; seen < end) {
      std::vector<std::unique_ptr<Segment>> rest;
      rest.push_back(std::make_unique<BlockSegment>(file_, std::move(blocks_), seen));
      follow(std::move(rest));
    }
    if (wanted == nullptr) InFile([&] { block_->Prepare(); });
    rows_ = wanted != nullptr ? Selection(block_->rows(), *wanted) : Selection(block_->rows());
    rows_.MoveTo(0);
  } catch (const BatchTooLarge& error) {
    throw Error(error.kind(), error.what());
  }

  Yield Convert(uint64_t memory) {
    const ReadLimits limits = LimitsWithin(memory);
    // Even a null takes up room, so sparse records are far larger than their text.
    if (batch_rows_ == 0)
      batch_rows_ = std::clamp<uint64_t>(
          limits.batch_bytes / (4 * file_->converter.leaf_count() + 1), 1, limits.batch_rows);
    Yield yield;
    const Selection window = ReadFitting(rows_, position_, batch_rows_, [&](const Selection& part) {
      yield = file_->converter.Convert(*block_, part);
    });
    if (sweep_.refine && yield.batch.rows > 0) yield.batch = sweep_.refine(std::move(yield.batch));
    position_ = window.window().end;
    // The rows before a corrupt record are given before it ends the run.
    if (!sweep_.plan.options.on_corrupt.goes_on && !yield.corrupt.empty())
      failure_ = std::exchange(yield.corrupt, {})[0].record;
    yield.is_last = !failure_ && rows_.Extent({position_, rows_.window().end}).empty();
    return yield;
  }

  const std::shared_ptr<const BlockFile> file_;
  const Sweep& sweep_;
  std::unique_ptr<BlockStream> blocks_;
  const uint64_t rows_before_;  // In the file; known only where rows are wanted by number.
  std::unique_ptr<Block> block_;
  Selection rows_;
  uint64_t position_ = 0;
  size_t batch_rows_ = 0;
  std::optional<CorruptRecord> failure_;
};

}  // namespace

std::unique_ptr<Segment> FirstBlockOf(const Sweep& sweep, const Sweep::File& file,
                                      MappingPtr mapping, double weight) {
  if (sweep.counts_files) sweep.run.counters().Add(&Metrics::files_read);
  return std::make_unique<BlockSegment>(
      std::make_shared<const BlockFile>(
          BlockFile{sweep, file.rows ? &*file.rows : nullptr,
                    BlockConverter(sweep.plan, sweep.run, std::move(mapping), sweep.output), weight,
                    BlockBytes(sweep.run, sweep.memory)}),
      nullptr, 0);
}

size_t BlockBytes(const Run& run, uint64_t memory) {
  // Small blocks stay in the core's cache while they are converted. Large ones pack tighter.
  const uint64_t most = uint64_t{run.context().cache_visit.is_preload ? 16U : 1U} << 20;
  return std::clamp(memory / (2 * kMemoryPerBlockByte) / run.threads(), uint64_t{16} << 10, most);
}

}  // namespace lakesift
