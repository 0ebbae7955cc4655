#include "query/order/sorter.h"

#include <algorithm>

#include "expr/evaluate.h"
#include "query/order/sort_key.h"
#include "query/order/sort_rows.h"

namespace lakesift {
namespace {

constexpr uint64_t kMostChunkBytes = uint64_t{4} << 20;
// Under a limit, at least this many losers pile up before they are dropped.
constexpr uint64_t kLeastSpareRows = 4096;
// What a column takes up besides its values, which counts in a batch of few rows.
constexpr uint64_t kBytesPerColumn = sizeof(Column) + 2 * (kPadding + sizeof(Buffer));

TermPtr Silenced(const TermPtr& term) {
  Term copy = *term;
  copy.subject.clear();
  std::ranges::transform(copy.inputs, copy.inputs.begin(), Silenced);
  return MakeTerm(std::move(copy));
}

// Calls `visit` in parallel with consecutive parts of `order`, and joins what they give.
template <typename T, typename Visit>
void ForEachWindow(std::span<const RowRef> order, size_t rows, std::deque<T>& results,
                   const Visit& visit) {
  std::vector<std::vector<T>> by_window(CeilDiv(order.size(), rows));
  ParallelFor(by_window.size(), [&](size_t i) {
    visit(order.subspan(i * rows, std::min(rows, order.size() - i * rows)), by_window[i]);
  });
  for (std::vector<T>& some : by_window) std::ranges::move(some, std::back_inserter(results));
}

}  // namespace

SortInput SortInput::Of(const ScanPlan& plan, std::span<const SortKey> order) {
  const Projection inputs = InputsOf(plan.output, plan.columns);
  Schema schema = *inputs.schema;
  std::vector<TermPtr> terms;
  std::unordered_map<size_t, size_t> positions;
  for (const size_t slot : inputs.slots) {
    positions.emplace(slot, terms.size());
    terms.push_back(inputs.TermOf(terms.size()));
  }
  std::vector<SortKey> keys;
  for (const SortKey& key : order) {
    const size_t position =
        key.term ? terms.size() : positions.emplace(key.slot, terms.size()).first->second;
    keys.push_back({position, key.type, key.descending, key.nulls_first});
    if (position < terms.size()) continue;
    // Without a limit, the output computes it at every row again, and counts its failures there.
    const bool is_counted_later =
        !plan.options.limit && std::ranges::count(plan.output.terms, key.term) > 0;
    terms.push_back(is_counted_later ? Silenced(key.term) : key.AsTerm());
    schema.fields.push_back({"", key.type});
  }
  SortInput input{MakeProjection(std::move(terms), std::move(schema), StringLayout::kAsStored),
                  std::move(keys)};
  input.columns.form = Projection::Form::kRaw;
  return input;
}

Sorter::Sorter(std::vector<SortKey> keys, std::optional<uint64_t> limit, uint64_t memory, Run& run)
    : keys_(std::move(keys)),
      limit_(limit.value_or(UINT64_MAX)),
      memory_(memory),
      chunk_bytes_(std::min(kMostChunkBytes, memory / 32 / std::max<size_t>(run.threads(), 2))),
      run_(run) {}

RowBatch Sorter::Trimmed(RowBatch batch) const {
  std::unique_lock lock(cutoff_mutex_);
  const PredicatePtr cutoff = cutoff_;
  lock.unlock();
  if (cutoff) {
    const SlotColumns first_key = {{keys_[0].slot, batch.columns[keys_[0].slot]}};
    const Selection rows(0, Evaluator().Run(*cutoff, first_key, batch.rows));
    if (rows.empty()) return {};
    for (Column& column : batch.columns) column = Filtered(column, rows);
    batch.rows = rows.count();
  }
  if (batch.rows / 2 <= limit_) return batch;
  const Bytes order = SortRows({WholeOf(batch)}, keys_);
  for (Column& column : batch.columns) column = Gather(column, RefsIn(order).first(limit_));
  batch.rows = limit_;
  return batch;
}

void Sorter::Keep(RowBatch batch) {
  pile_rows_ += batch.rows;
  pile_bytes_ +=
      batch.ByteSize() + kSortBytesPerRow * batch.rows + kBytesPerColumn * batch.columns.size();
  pile_.push_back(WholeOf(std::move(batch)));
}

void Sorter::Add(RowBatch batch) {
  Keep(std::move(batch));
  const uint64_t spare_rows = cutoff_ ? std::max(limit_, kLeastSpareRows) : limit_ / 2;
  // The dictionaries that rows keep alive show only in the budget.
  const bool is_full =
      pile_bytes_ > memory_ || (pile_bytes_ > memory_ / 16 && run_.budget().used() > 2 * memory_);
  if (is_full || (pile_rows_ > limit_ && pile_rows_ - limit_ > spare_rows))
    run_.Execute([this] { Relieve(); });
}

void Sorter::SortPile() {
  order_ = {};
  order_ = SortRows(pile_, keys_);
  sorted_ = RefsIn(order_);
  sorted_ = sorted_.first(std::min<uint64_t>(sorted_.size(), limit_ - given_));
  bytes_per_row_ = BytesPerRow(pile_);
}

// Drops the losers, and spills the rest unless they are few.
void Sorter::Relieve() {
  SortPile();
  if (sorted_.size() == limit_) {
    const RowRef worst = sorted_.back();
    std::string key;
    AppendKey(keys_[0], pile_[worst.source].batch->columns[keys_[0].slot], worst.row, key);
    const std::lock_guard lock(cutoff_mutex_);
    // A row that ties on the first key can still win on a later one.
    cutoff_ = SortsBefore(keys_[0], key, keys_.size() > 1);
  }
  std::vector<RowBatch> winners;
  if (sorted_.size() < pile_rows_ &&
      sorted_.size() * (bytes_per_row_ + kSortBytesPerRow) < memory_ / 2) {
    Arrange(pile_, sorted_, memory_, nullptr,
            [&](RowBatch batch) { winners.push_back(std::move(batch)); });
  } else {
    runs_.push_back({runs_.empty() ? std::make_shared<SpillFile>(*pile_[0].batch) : runs_[0].file});
    SpillSorted(runs_.back());
  }
  pile_.clear();
  pile_rows_ = pile_bytes_ = 0;
  order_ = {};
  sorted_ = {};
  for (RowBatch& batch : winners) Keep(std::move(batch));
}

void Sorter::SpillSorted(SpilledRun& run) {
  const size_t rows = chunk_bytes_ / (bytes_per_row_ + kSortBytesPerRow) + 1;
  ForEachWindow(sorted_, rows, run.chunks, [&](std::span<const RowRef> window, auto& chunks) {
    Arrange(pile_, window, chunk_bytes_, nullptr,
            [&](const RowBatch& chunk) { chunks.push_back(run.file->Write(chunk)); });
  });
}

uint64_t Sorter::MemoryToMerge(const SpilledRun& run) const {
  return 2 * std::max(chunk_bytes_, std::ranges::max(run.chunks, {}, &ByteRange::length).length);
}

void Sorter::MergeUntilRunsFit() {
  // Of the runs from `first` on; at least two.
  const auto end_of_group = [&](size_t first) {
    size_t end = first;
    for (uint64_t bytes = 0; end < runs_.size(); ++end) {
      if ((bytes += MemoryToMerge(runs_[end])) > memory_ && end >= first + 2) break;
    }
    return end;
  };
  while (end_of_group(0) < runs_.size()) {
    std::vector<SpilledRun> merged;
    std::shared_ptr<SpillFile> file;
    for (size_t first = 0, end = 0; first < runs_.size(); first = end) {
      end = end_of_group(first);
      merger_.emplace(std::vector(runs_.begin() + first, runs_.begin() + end), keys_);
      merged.emplace_back();
      while (StartRound()) {
        if (!file) file = std::make_shared<SpillFile>(*pile_[0].batch);
        merged.back().file = file;
        SpillSorted(merged.back());
      }
    }
    runs_ = std::move(merged);
  }
  merger_.emplace(std::exchange(runs_, {}), keys_);
}

// Sorts what comes next, and returns whether there is any.
bool Sorter::StartRound() {
  if (merger_ || given_ > 0) pile_.clear();
  if (merger_) pile_ = merger_->NextRound();
  SortPile();
  return !sorted_.empty();
}

std::optional<RowBatch> Sorter::Next(const Projection& output, size_t batch_rows) {
  if (ready_.empty()) ready_ = Take(output, batch_rows);
  if (ready_.empty()) return std::nullopt;
  RowBatch batch = std::move(ready_.front());
  ready_.pop_front();
  return batch;
}

std::deque<RowBatch> Sorter::Take(const Projection& output, size_t batch_rows) {
  std::deque<RowBatch> batches;
  if (given_ == limit_ || (given_ > 0 && sorted_.empty() && !merger_)) return batches;
  run_.Execute([&] {
    if (!runs_.empty() && !pile_.empty()) Relieve();
    // The winners of a last pile come back to it.
    if (!runs_.empty() && !pile_.empty()) Relieve();
    if (!runs_.empty()) MergeUntilRunsFit();
    if (sorted_.empty() && !StartRound()) return;
    const ReadLimits limits =
        ReadLimits::Within(2 * memory_ / run_.threads(), batch_rows, output.slots.size(), false);
    const size_t rows =
        std::clamp<uint64_t>(limits.batch_bytes / bytes_per_row_, 1, limits.batch_rows);
    // Small batches come many at a time, to spare waking a worker for each.
    const size_t windows = std::max(
        run_.threads(),
        std::min(kLeastSpareRows,
                 limits.batch_bytes / (bytes_per_row_ + kBytesPerColumn * output.slots.size())) /
            rows);
    const std::span<const RowRef> due = sorted_.first(std::min(sorted_.size(), rows * windows));
    ForEachWindow(due, rows, batches, [&](std::span<const RowRef> window, auto& made) {
      Arrange(
          pile_, window, limits.batch_bytes, &output,
          [&](RowBatch batch) { made.push_back(std::move(batch)); }, &run_.report()->warnings);
    });
    sorted_ = sorted_.subspan(due.size());
    given_ += due.size();
  });
  return batches;
}

}  // namespace lakesift
