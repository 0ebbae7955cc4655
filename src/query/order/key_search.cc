#include "query/order/key_search.h"

#include <algorithm>

#include "expr/prune/predict.h"
#include "query/order/sort_key.h"

namespace lakesift {
namespace {

// A first round of this size gives a cut-off soon, without being all overhead.
constexpr uint64_t kFirstRoundRows = 4096;
// Where a second round is a round trip, the first should more often be enough.
constexpr uint64_t kFirstRemoteRoundRows = 8192;
// Rows without zones are searched in order, in stretches of this size.
constexpr uint64_t kUnzonedStretchRows = uint64_t{1} << 16;
constexpr size_t kPartRows = 16'384;

}  // namespace

KeySearch::KeySearch(const ScanPlan& plan, const ReadLimits& limits, SegmentColumns& columns,
                     SegmentFilter& filter, RowId first_row, BestRows& best, WarningLog& warnings)
    : plan_(plan),
      limits_(limits),
      columns_(columns),
      filter_(filter),
      first_row_(first_row),
      best_(best),
      evaluator_(&warnings) {
  for (const SortKey& key : plan.order) {
    const TermPtr& term = keys_.emplace_back(key.AsTerm());
    key_slots_.insert(key_slots_.end(), term->slots.begin(), term->slots.end());
  }
  key_slots_ = DistinctSlots(std::move(key_slots_));
}

// None for a key of several columns, whose pages end at different rows.
std::span<const Zone> KeySearch::ZonesOfFirstKey() {
  const Term& key = *keys_[0];
  if (key.slots.size() > 1) return {};
  if (key.kind == Term::Kind::kColumn) return columns_.ZonesOf(key.slot);
  for (const Zone& zone : columns_.ZonesOf(key.slots[0]))
    computed_zones_.push_back({zone.rows, BoundsOfTerm(key, [&](size_t) { return zone.bounds; })});
  return computed_zones_;
}

Resumable<bool> KeySearch::Start(RowRanges candidates) {
  if (candidates.empty()) co_return Finish();
  const std::span<const size_t> first_key = keys_[0]->slots;
  if (plan_.options.pruning.pages && first_key.size() == 1) co_await columns_.LoadZones(first_key);
  const std::span<const Zone> zones = ZonesOfFirstKey();
  for (const Zone& zone : zones) {
    const std::string key = BestKey(plan_.order[0], zone.bounds);
    for (const RowRange& range : candidates.Overlapping(zone.rows))
      stretches_.push_back({range.Intersect(zone.rows), &zone.bounds, key});
  }
  if (zones.empty()) {
    for (const RowRange& range : candidates.ranges()) stretches_.push_back({range, &unknown_, ""});
  }
  std::sort(stretches_.begin(), stretches_.end(), [](const Stretch& a, const Stretch& b) {
    return std::tie(b.best_key, b.rows.begin) < std::tie(a.best_key, a.rows.begin);
  });

  pass_rows_ = PassRows(columns_, WithFilterSlots(key_slots_), first_key, limits_);
  // Ranking takes two numbers a row, however well the keys compress.
  pass_rows_ = std::clamp<uint64_t>(limits_.pass_bytes / (2 * sizeof(uint64_t)), 1, pass_rows_);
  round_rows_ = columns_.is_remote() ? kFirstRemoteRoundRows : kFirstRoundRows;
  co_return true;
}

RowRanges KeySearch::TakeRound() {
  std::vector<RowRange> taken;
  for (uint64_t rows = 0; rows < round_rows_ && !stretches_.empty();) {
    Stretch& next = stretches_.back();
    if (best_.MayEnter(IdOf(next.rows.begin), *next.bounds)) {
      const uint64_t size =
          std::min(next.rows.size(), std::max(round_rows_ - rows, kUnzonedStretchRows));
      taken.push_back({next.rows.begin, next.rows.begin + size});
      rows += size;
      next.rows.begin += size;
      if (!next.rows.empty()) continue;
    }
    stretches_.pop_back();
  }
  std::sort(taken.begin(), taken.end(), [](RowRange a, RowRange b) { return a.begin < b.begin; });
  RowRanges round;
  for (const RowRange& range : taken) round.Add(range);
  // Where each round is a round trip, only the first is worth keeping small.
  round_rows_ = columns_.is_remote()
                    ? pass_rows_
                    : std::min(2 * std::max(round_rows_, round.Count()), pass_rows_);
  return round;
}

Resumable<bool> KeySearch::SearchNext() {
  const RowRanges round = TakeRound();
  searched_ = searched_.Union(round);
  for (uint64_t row = 0;;) {
    const std::span<const RowRange> ahead = round.Overlapping({row, columns_.rows()});
    if (ahead.empty()) break;
    const uint64_t begin = std::max(row, ahead.front().begin);
    row = round.Overlapping({begin, begin + pass_rows_})
              .back()
              .Intersect({begin, begin + pass_rows_})
              .end;
    Selection rows({begin, row}, round);
    co_await Search(std::move(rows));
    columns_.Release(row);
    const MemoryBudget& budget = *MemoryBudget::Current();
    if (budget.used() > budget.limit() / 2) columns_.ReleaseAll();
  }
  co_return !stretches_.empty() || Finish();
}

Resumable<> KeySearch::Search(Selection rows) {
  if (columns_.is_remote()) {
    const std::vector<size_t> slots = WithFilterSlots(SlotsOfKeys(best_.needs_later_keys()));
    co_await columns_.Load(slots, rows);
  }
  co_await filter_.Apply(rows, key_slots_, best_.Cutoff(IdOf(rows.window().begin)));
  // Later keys, and the work of encoding keys, are worth sparing rows that cannot win.
  if (rows.count() / 2 > plan_.options.limit.value_or(UINT64_MAX)) {
    co_await columns_.Load(keys_[0]->slots, rows);
    KeepBestRanked(rows);
    best_.NoteTiedWinners(rows.count());
  }
  if (rows.empty()) co_return;
  const bool reads_all_keys = best_.needs_later_keys();
  const std::span<const size_t> slots = SlotsOfKeys(reads_all_keys);
  co_await columns_.Load(slots, rows);
  ForEachPart(rows, [&](const Selection& part) {
    std::vector<Column> read =
        columns_.Read(slots, part, [](size_t, Column values) { return values; });
    SlotColumns columns;
    for (size_t i = 0; i < read.size(); ++i) columns.emplace(slots[i], std::move(read[i]));
    std::vector<Column> keys;
    for (const TermPtr& key : std::span(keys_).first(reads_all_keys ? keys_.size() : 1))
      keys.push_back(evaluator_.Values(*key, columns, part.count()));
    best_.Offer(keys, part, first_row_);
  });
}

std::span<const size_t> KeySearch::SlotsOfKeys(bool of_all) const {
  return of_all ? key_slots_ : keys_[0]->slots;
}

std::vector<size_t> KeySearch::WithFilterSlots(std::span<const size_t> others) const {
  std::vector<size_t> slots = filter_.Slots();
  slots.insert(slots.end(), others.begin(), others.end());
  return DistinctSlots(std::move(slots));
}

void KeySearch::KeepBestRanked(Selection& rows) {
  Buffer ranks;
  ForEachPart(rows, [&](const Selection& part) {
    SlotColumns columns;
    for (const size_t slot : keys_[0]->slots)
      columns.emplace(slot, columns_.Read(slot, part, true));
    AppendRanks(plan_.order[0], evaluator_.Values(*keys_[0], columns, part.count()), ranks);
  });
  Buffer scratch;
  scratch.Append(ranks.data(), ranks.size());
  auto* const first = scratch.as<uint64_t>();
  uint64_t* const last_winner = first + (*plan_.options.limit - 1);
  std::nth_element(first, last_winner, first + rows.count());
  const Bitmap keep = Bitmap::Where(
      rows.count(),
      [all = ranks.as<uint64_t>(), worst = *last_winner](size_t i) { return all[i] <= worst; });
  rows.Refine(rows.Slice(rows.window()), keep);
}

void KeySearch::ForEachPart(const Selection& rows,
                            const std::function<void(const Selection&)>& read) {
  const uint64_t bytes_per_row = columns_.CostOf(key_slots_).decoded / columns_.rows() + 64;
  size_t count = std::clamp<uint64_t>(limits_.batch_bytes / bytes_per_row, 1, kPartRows);
  for (uint64_t row = rows.window().begin;;) {
    CheckCancelled();
    const Selection part = ReadFitting(rows, row, count, read);
    if (part.empty()) return;
    row = part.window().end;
  }
}

bool KeySearch::Finish() {
  columns_.CountSkippedPages(searched_);
  return false;
}

}  // namespace lakesift
