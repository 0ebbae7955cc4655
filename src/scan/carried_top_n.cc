#include "scan/carried_top_n.h"

#include <algorithm>
#include <deque>

#include "base/text.h"
#include "column/type_traits.h"
#include "scan/best_rows.h"
#include "scan/extract.h"
#include "scan/ordered_scan.h"

namespace lakesift {
namespace {

// The plan's columns in plain types, and then the sort keys that are not among them.
ScanPlan WithKeysInSourceOrder(ScanPlan plan) {
  std::vector<size_t> slots = plan.output.slots;
  for (const SortKey& key : plan.order) {
    if (std::find(slots.begin(), slots.end(), key.slot) == slots.end()) slots.push_back(key.slot);
  }
  plan.output = MakeProjection(std::move(slots), plan.columns, {}, StringLayout::kAsStored);
  plan.order.clear();
  plan.options.limit.reset();
  return WithPlainOutput(std::move(plan));
}

class CarriedTopN final : public BatchSource {
 public:
  CarriedTopN(const ScanPlan& plan, Run& run)
      : plan_(plan),
        run_(run),
        limit_(plan.options.limit.value_or(UINT64_MAX)),
        pass_plan_(WithKeysInSourceOrder(plan)),
        pass_(ScanInSourceOrder(pass_plan_, run)) {
    const std::vector<size_t>& slots = pass_plan_.output.slots;
    for (const SortKey& key : plan.order)
      key_columns_.push_back(std::find(slots.begin(), slots.end(), key.slot) - slots.begin());
    StartPile();
  }

  std::optional<RowBatch> Next() override {
    if (best_) {
      while (std::optional<RowBatch> batch = pass_->Next()) Consider(std::move(*batch));
      winners_ = TakeWinners();
      best_.reset();
    }
    if (ready_.empty() && given_ < winners_.size()) {
      const ReadLimits& limits = run_.allowances().read;
      const uint64_t rows_that_fit = limits.batch_bytes / (bytes_ / starts_.back() + 1) + 1;
      const size_t count = std::min({limits.batch_rows, rows_that_fit, winners_.size() - given_});
      pile_.order.assign(winners_.begin() + given_, winners_.begin() + given_ + count);
      given_ += count;
      run_.Execute([&] {
        for (RowBatch& batch : Arrange(pile_, plan_.output, count, run_.pool()))
          ready_.push_back(std::move(batch));
      });
    }
    return TakeFirst(ready_);
  }

 private:
  static constexpr uint64_t kLeastSpareRows = 4096;

  uint64_t most_bytes() const { return run_.budget().limit() / 2; }

  void StartPile() {
    best_ = std::make_unique<BestRows>(plan_.order, limit_, run_.budget().limit() / 4);
    pile_ = {};
    starts_ = {0};
    bytes_ = 0;
  }

  void Consider(RowBatch batch) {
    if (const PredicatePtr cutoff = best_->Cutoff({0, starts_.back()})) {
      const SlotColumns first_key = {{plan_.order[0].slot, batch.columns[key_columns_[0]]}};
      const Selection rows(0, Evaluator().Run(*cutoff, first_key, batch.rows));
      if (rows.empty()) return;
      for (Column& column : batch.columns) column = Filtered(column, rows);
      batch.rows = rows.count();
    }
    Carry(std::move(batch));
    const uint64_t losers = starts_.back() - std::min(starts_.back(), limit_);
    if (losers > std::max(limit_, kLeastSpareRows) || (losers > 0 && bytes_ > most_bytes() / 2))
      DropLosers();
    if (bytes_ > most_bytes()) {
      Fail(ErrorKind::kOutOfMemory,
           "{} rows need more than the {} of memory that sorting may use; raise memory_limit, or "
           "set a lower limit",
           FormatCount(starts_.back()), FormatBytes(most_bytes()));
    }
  }

  // A row's identity here is its position in the pile, which keeps the source order of ties.
  void Carry(RowBatch batch) {
    std::vector<Column> keys;
    for (const size_t column : key_columns_) keys.push_back(batch.columns[column]);
    best_->Offer(keys, Selection({0, batch.rows}), {0, starts_.back()});
    starts_.push_back(starts_.back() + batch.rows);
    bytes_ += batch.ByteSize();
    pile_.pieces.push_back(std::move(batch));
  }

  std::vector<RowRef> TakeWinners() {
    std::vector<RowRef> winners;
    for (const RowId& id : best_->TakeSorted()) {
      const size_t piece =
          std::upper_bound(starts_.begin(), starts_.end(), id.row) - starts_.begin() - 1;
      winners.push_back(
          {static_cast<uint32_t>(piece), static_cast<uint32_t>(id.row - starts_[piece])});
    }
    return winners;
  }

  void DropLosers() {
    pile_.order = TakeWinners();
    std::vector<RowBatch> winners = Arrange(pile_, pass_plan_.output, SIZE_MAX, run_.pool());
    StartPile();
    for (RowBatch& batch : winners) Carry(std::move(batch));
  }

  const ScanPlan& plan_;
  Run& run_;
  const uint64_t limit_;
  const ScanPlan pass_plan_;
  const std::unique_ptr<BatchSource> pass_;
  std::vector<size_t> key_columns_;

  std::unique_ptr<BestRows> best_;  // Null once the pass is over.
  FetchedRows pile_;
  std::vector<uint64_t> starts_;  // Of each piece, and then of the next.
  uint64_t bytes_ = 0;

  std::vector<RowRef> winners_;
  size_t given_ = 0;
  std::deque<RowBatch> ready_;
};

}  // namespace

std::unique_ptr<BatchSource> ScanCarryingRows(const ScanPlan& plan, Run& run) {
  return std::make_unique<CarriedTopN>(plan, run);
}

}  // namespace lakesift
