#include <deque>
#include <random>
#include <unordered_map>

#include "column/gather.h"
#include "column/runs.h"
#include "query/order/mapping_cache.h"
#include "query/order/sorter.h"
#include "query/rows/rows.h"
#include "query/run/sweep.h"

namespace lakesift {
namespace {

// The standard fixes its numbers, but not those of its distributions or of std::shuffle.
using Random = std::mt19937_64;

uint64_t Below(Random& random, uint64_t end) { return UInt128{random()} * end >> 64; }

template <typename T>
void Shuffle(std::span<T> items, Random& random) {
  for (size_t left = items.size(); left > 1; --left)
    std::swap(items[left - 1], items[Below(random, left)]);
}

ScanPlan Unmixed(const ScanPlan& plan) {
  ScanPlan raw = WithRawOutput(plan);
  raw.mixing.reset();
  raw.options.batch_rows = 0;
  return raw;
}

// Codes are smaller than values, but the entries of many large dictionaries would not stay cached.
RowBatch WithoutLargeDictionaries(RowBatch batch) {
  constexpr size_t kMostEntries = 64;
  for (Column& column : batch.columns) {
    if (!column.dictionary || column.dictionary->length > kMostEntries)
      column = DecodedDeeply(std::move(column));
  }
  return batch;
}

// Each row draws a number, and the lowest win.
class SampleScan final : public BatchSource {
 public:
  SampleScan(const ScanPlan& plan, Mixing mixing, Run& run)
      : plan_(plan),
        raw_(Unmixed(plan)),
        random_(mixing.seed),
        sorter_({{raw_.output.slots.size(), {TypeId::kUInt64}}}, mixing.sample,
                run.budget().limit() / 4, run),
        rows_(StartRows(raw_, run)),
        is_empty_(mixing.sample == 0) {}

  std::optional<RowBatch> Next() override {
    if (is_empty_) return std::nullopt;
    while (std::optional<RowBatch> batch = is_read_ ? std::nullopt : rows_->Next()) {
      Buffer draws(batch->rows * sizeof(uint64_t));
      std::generate_n(draws.as<uint64_t>(), batch->rows, std::ref(random_));
      batch->columns.push_back(
          {.type = {TypeId::kUInt64}, .length = batch->rows, .values = std::move(draws)});
      if (RowBatch kept = sorter_.Trimmed(std::move(*batch)); kept.rows > 0)
        sorter_.Add(std::move(kept));
    }
    is_read_ = true;
    return sorter_.Next(plan_.output, plan_.options.batch_rows);
  }

 private:
  const ScanPlan& plan_;
  const ScanPlan raw_;
  Random random_;
  Sorter sorter_;
  std::unique_ptr<BatchSource> rows_;
  const bool is_empty_;
  bool is_read_ = false;
};

// Segments are read in random order into a window, as many as memory holds. Short runs of its rows
// are dealt at random into blocks, whose rows are then shuffled: a block draws on all of the
// window, and yet what it copies fits the processor's cache.
class ShuffleScan final : public BatchSource {
 public:
  ShuffleScan(const ScanPlan& plan, uint64_t seed, Run& run)
      : plan_(plan), raw_(Unmixed(plan)), run_(run), files_(raw_, run), random_(seed) {
    raw_.output.form = Projection::Form::kCoded;
    if (!CanOrderSegments()) rows_ = StartRows(raw_, run);
  }

  std::optional<RowBatch> Next() override {
    while (ready_.empty()) {
      if (runs_.empty() && !FillWindow()) return std::nullopt;
      run_.Execute([this] { DealBlocks(); });
    }
    RowBatch batch = std::move(ready_.front());
    ready_.pop_front();
    return batch;
  }

 private:
  static constexpr size_t kRunRows = 32;
  static constexpr size_t kMostBlockRows = 32'768;

  bool CanOrderSegments() const {
    return raw_.is_plain_query() && raw_.order.empty() && !raw_.options.limit &&
           raw_.options.offset == 0 && raw_.table->listing().is_repeatable &&
           raw_.table->source().delegate() == nullptr;
  }

  std::unique_ptr<BatchSource> StartInRandomOrder() {
    Sweep sweep = Sweep::Of(raw_, run_);
    sweep.memory = run_.budget().limit() / 3;
    sweep.refine = WithoutLargeDictionaries;
    sweep.map_file = [this](size_t file) { return files_.Get(file); };
    std::vector<std::vector<Sweep::File>> by_file(sweep.files.size());
    run_.Execute([&] {
      ParallelFor(by_file.size(), [&](size_t i) {
        const uint32_t number = sweep.files[i].number;
        const MappingPtr mapping = files_.Get(number);
        if (!mapping->file().reader) return by_file[i].push_back({number});
        for (LiveSegment& live : LiveSegments(raw_, run_, *mapping))
          by_file[i].push_back({.number = number, .segment = std::move(live)});
      });
    });
    sweep.files.clear();
    for (auto& segments : by_file) std::ranges::move(segments, std::back_inserter(sweep.files));
    Shuffle(std::span(sweep.files), random_);
    return Start(std::move(sweep));
  }

  bool FillWindow() {
    window_.clear();
    if (!rows_) rows_ = StartInRandomOrder();
    uint64_t rows = 0;
    for (uint64_t bytes = 0; !is_read_ && bytes < run_.budget().limit() / 4;) {
      std::optional<RowBatch> batch = rows_->Next();
      is_read_ = !batch;
      if (!batch) break;
      // Runs go on into the next batch, so that the order does not depend on where those end.
      for (size_t row = (kRunRows - rows % kRunRows) % kRunRows; row < batch->rows; row += kRunRows)
        runs_.push_back({static_cast<uint32_t>(window_.size()), static_cast<uint32_t>(row)});
      rows += batch->rows;
      bytes += batch->rows;
      for (const Column& column : batch->columns) bytes += column.DecodedByteSize();
      window_.push_back(WholeOf(std::move(*batch)));
    }
    Shuffle(std::span(runs_), random_);
    block_bytes_ = std::min<uint64_t>(run_.budget().limit() / 256, 64 << 20);
    block_runs_ = std::clamp<uint64_t>(block_bytes_ / BytesPerRow(window_) / kRunRows, 1,
                                       kMostBlockRows / kRunRows);
    return !runs_.empty();
  }

  void DealBlocks() {
    const size_t count =
        std::min({CeilDiv(runs_.size(), block_runs_), 2 * run_.threads(), size_t{32}});
    std::vector<uint64_t> seeds(count);
    std::ranges::generate(seeds, std::ref(random_));
    const size_t dealt = std::min(runs_.size(), count * block_runs_);
    std::vector<std::vector<RowBatch>> made(count);
    ParallelFor(count, [&](size_t i) {
      const size_t end = runs_.size() - i * block_runs_;
      const size_t size = std::min(end, block_runs_);
      made[i] = Block(std::span(runs_).subspan(end - size, size), seeds[i]);
    });
    runs_.resize(runs_.size() - dealt);
    for (auto& batches : made) std::ranges::move(batches, std::back_inserter(ready_));
  }

  std::vector<RowBatch> Block(std::span<const RowRef> runs, uint64_t seed) const {
    std::vector<RowRun> parts;
    std::vector<RowRef> rows;
    for (RowRef first : runs) {
      for (uint32_t left = kRunRows; left > 0 && first.source < window_.size();
           first = {first.source + 1, 0}) {
        const uint32_t size = std::min<uint64_t>(left, window_[first.source].rows.end - first.row);
        parts.push_back({first.source, first.row, size});
        left -= size;
        for (uint32_t i = 0; i < size; ++i) rows.push_back({0, static_cast<uint32_t>(rows.size())});
      }
    }
    Random random(seed);
    Shuffle(std::span(rows), random);
    const size_t most_rows = plan_.options.batch_rows;
    const bool is_one_batch = most_rows == 0 || most_rows >= rows.size();
    RowBatch block{rows.size()};
    for (size_t i = 0; i < plan_.output.slots.size(); ++i) {
      std::vector<const Column*> sources;
      for (const Stretch& stretch : window_) sources.push_back(&stretch.batch->columns[i]);
      Column column = JoinRuns(sources, parts);
      block.columns.push_back(is_one_batch ? Gather(column, rows) : column);
      if (is_one_batch) block.columns[i] = plan_.output.Finish(i, block.columns[i]);
    }
    WarningLog& warnings = run_.report()->warnings;
    if (Evaluator evaluator(&warnings); is_one_batch)
      return {plan_.output.Compute(std::move(block), evaluator)};
    std::vector<RowBatch> batches;
    const Pile pile = {WholeOf(std::move(block))};
    for (size_t first = 0; first < rows.size(); first += most_rows) {
      Arrange(
          pile, std::span(rows).subspan(first, std::min(most_rows, rows.size() - first)),
          block_bytes_, &plan_.output, [&](RowBatch batch) { batches.push_back(std::move(batch)); },
          &warnings);
    }
    return batches;
  }

  const ScanPlan& plan_;
  ScanPlan raw_;
  Run& run_;
  MappingCache files_;
  Random random_;
  std::unique_ptr<BatchSource> rows_;
  bool is_read_ = false;
  Pile window_;
  std::vector<RowRef> runs_;  // The first row of each that has not been dealt.
  uint64_t block_bytes_ = 0;
  size_t block_runs_ = 1;
  std::deque<RowBatch> ready_;
};

}  // namespace

std::unique_ptr<BatchSource> StartMixed(const ScanPlan& plan, Run& run) {
  const Mixing mixing = plan.mixing.value_or(Mixing());
  if (mixing.sample) return std::make_unique<SampleScan>(plan, mixing, run);
  return std::make_unique<ShuffleScan>(plan, mixing.seed, run);
}

// The first steps of a shuffle of all the numbers, which notes only those that have moved.
std::vector<uint64_t> RandomPositions(uint64_t count, uint64_t total, uint64_t seed) {
  Random random(seed);
  std::unordered_map<uint64_t, uint64_t> moved;
  const auto at = [&](uint64_t place) {
    const auto found = moved.find(place);
    return found == moved.end() ? place : found->second;
  };
  std::vector<uint64_t> positions;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t other = i + Below(random, total - i);
    positions.push_back(at(other));
    moved[other] = at(i);
  }
  return positions;
}

}  // namespace lakesift
