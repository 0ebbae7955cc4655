#include "query/order/best_rows.h"

#include <algorithm>

#include "expr/prune/predict.h"
#include "query/order/sort_key.h"

namespace lakesift {
namespace {

// Up to this limit, cutting back after every offer costs less than a looser cut-off would.
constexpr uint64_t kSmallLimit = 4096;

}  // namespace

void BestRows::Offer(std::span<const Column> columns, const Selection& rows, RowId first) {
  Buffer ranks;
  AppendRanks(keys_[0], columns[0], ranks);
  std::string bytes;
  std::vector<Entry> offered;
  size_t i = 0;
  rows.ForEachOffset([&](size_t offset) {
    const size_t start = bytes.size();
    for (size_t k = 0; k < columns.size(); ++k) AppendKey(keys_[k], columns[k], i, bytes);
    offered.push_back({ranks.as<uint64_t>()[i++], start,
                       static_cast<uint32_t>(CheckedOffset(bytes.size() - start)),
                       columns.size() < keys_.size(), first.file,
                       first.row + rows.window().begin + offset});
    // Long keys go in slices, between which the pile can be cut back.
    if (i < rows.count() && bytes.size() + offered.size() * sizeof(Entry) < most_bytes_ / 8) return;
    Add(offered, bytes);
    offered.clear();
    bytes.clear();
  });
}

void BestRows::NoteTiedWinners(uint64_t count) {
  // Each row that is kept in vain costs a page of every column.
  if (count > limit_ && count - limit_ > limit_ / 8 + 8) needs_later_keys_ = true;
}

void BestRows::Add(std::span<Entry> offered, std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  const uint64_t more = bytes.size() + offered.size() * sizeof(Entry);
  const auto fits = [&] { return entries_.size() + key_bytes_.size() + more <= most_bytes_; };
  if (!fits() && entries().size() > limit_) CutBack();
  if (!fits()) Fail(ErrorKind::kOutOfMemory, "the sort keys do not fit the memory limit");
  for (Entry& entry : offered) entry.key_offset += key_bytes_.size();
  key_bytes_.Append(bytes.data(), bytes.size());
  entries_.Append(offered.data(), offered.size() * sizeof(Entry));
  const uint64_t slack = up_to_worst_.of_row && limit_ > kSmallLimit ? limit_ / 2 : 0;
  if (entries().size() >= limit_ && entries().size() - limit_ >= slack) CutBack();
}

bool BestRows::Precedes(const Entry& a, const Entry& b) const {
  if (a.rank != b.rank) return a.rank < b.rank;
  const int order = KeyOf(a).compare(KeyOf(b));
  return order != 0 ? order < 0 : RowId{a.file, a.row} < RowId{b.file, b.row};
}

bool BestRows::MayTie(const Entry& open, const Entry& other) const {
  return open.lacks_later_keys != 0 && KeyOf(other).starts_with(KeyOf(open));
}

// Requires the last winner in its place. Moves the rows after it that may yet win next to it.
size_t BestRows::CountUndecided() {
  const std::span<Entry> all = entries();
  const auto ties_openly = [&](const Entry& entry) { return MayTie(entry, all[limit_ - 1]); };
  const auto open = std::ranges::find_if(all.first(limit_), ties_openly);
  if (open == all.first(limit_).end()) return 0;
  // A first key alone sorts before its ties, so each may have taken the place of one of them.
  const ptrdiff_t displaced = std::ranges::count_if(all, ties_openly);
  const auto rest = all.begin() + static_cast<ptrdiff_t>(limit_);
  const auto tied =
      std::partition(rest, all.end(), [&](const Entry& entry) { return MayTie(*open, entry); });
  const auto end = rest + std::min(displaced, tied - rest);
  std::nth_element(rest, end, tied,
                   [this](const Entry& a, const Entry& b) { return Precedes(a, b); });
  return end - rest;
}

void BestRows::CutBack() {
  const std::span<Entry> all = entries();
  const auto worst = all.begin() + static_cast<ptrdiff_t>(limit_ - 1);
  std::nth_element(all.begin(), worst, all.end(),
                   [this](const Entry& a, const Entry& b) { return Precedes(a, b); });
  const std::span<Entry> kept = all.first(limit_ + CountUndecided());
  NoteTiedWinners(kept.size());
  size_t size = 0;
  for (const Entry& entry : kept) size += entry.key_size;
  Buffer packed;
  packed.Reserve(size);
  for (Entry& entry : kept) {
    const std::string_view key = KeyOf(entry);
    entry.key_offset = packed.size();
    packed.Append(key.data(), key.size());
  }
  key_bytes_ = std::move(packed);
  entries_.Resize(kept.size_bytes());

  worst_ = {worst->file, worst->row};
  const auto test = [&, key = KeyOf(*worst)](bool or_equal) -> Test {
    const SortKey& first = keys_[0];
    const PredicatePtr of_row = SortsBefore(first, key, or_equal);
    if (!first.term) return {of_row, of_row};
    return {of_row,
            SortsBefore({0, first.type, first.descending, first.nulls_first}, key, or_equal)};
  };
  up_to_worst_ = test(true);
  before_worst_ = test(false);
}

const BestRows::Test& BestRows::TestFrom(RowId from) const {
  // A row that ties on the first key can still win on a later one, or by coming earlier.
  return keys_.size() == 1 && from > worst_ ? before_worst_ : up_to_worst_;
}

PredicatePtr BestRows::Cutoff(RowId from) const {
  const std::lock_guard lock(mutex_);
  return TestFrom(from).of_row;
}

bool BestRows::MayEnter(RowId from, const Bounds& bounds) const {
  std::unique_lock lock(mutex_);
  const PredicatePtr test = TestFrom(from).of_key;
  lock.unlock();
  return !test || Judge(*test, [&](size_t) { return bounds; }).some_may_pass;
}

BestRows::Winners BestRows::Take() {
  if (entries().size() > limit_) CutBack();
  std::sort(entries().begin(), entries().end(),
            [this](const Entry& a, const Entry& b) { return Precedes(a, b); });
  Winners winners;
  const std::span<const Entry> sorted = entries();
  for (size_t i = 1; i < sorted.size(); ++i)
    winners.has_open_ties |= MayTie(sorted[i - 1], sorted[i]);
  key_bytes_ = {};
  winners.ids.reserve(entries().size());
  for (const Entry& entry : sorted) winners.ids.push_back({entry.file, entry.row});
  entries_ = {};
  return winners;
}

}  // namespace lakesift
