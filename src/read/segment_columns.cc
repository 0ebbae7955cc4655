#include "read/segment_columns.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "column/packed_rows.h"

namespace lakesift {
namespace {

// Fewer values, if they are in memory, are not worth waking a worker for.
constexpr size_t kLeastParallelValues = size_t{64} << 10;

class LentReader final : public ColumnReader {
 public:
  LentReader(SegmentColumns& columns, size_t slot) : columns_(columns), slot_(slot) {}

  ColumnCost cost() const override { return columns_.CostOf({&slot_, 1}); }
  Column Read(const Selection& rows, bool will_reread) override {
    return columns_.Read(slot_, rows, will_reread);
  }
  void Release(uint64_t end, const Selection& still_wanted) override {
    columns_[slot_].Release(end, still_wanted);
  }

 private:
  SegmentColumns& columns_;
  size_t slot_;
};

}  // namespace

SegmentColumns::Entry& SegmentColumns::EntryOf(size_t slot) {
  if (const auto found = entries_.find(slot); found != entries_.end()) return found->second;
  auto reader = WithPlace([&] { return PlaceOf(slot); }, [&] { return open_(slot); });
  const ColumnCost cost = reader->cost();
  const PackedRows* const packed = reader->packed();
  return entries_.emplace(slot, Entry{std::move(reader), cost, packed}).first->second;
}

ColumnCost SegmentColumns::CostOf(std::span<const size_t> slots) {
  ColumnCost total;
  for (const size_t slot : slots) total += EntryOf(slot).cost;
  return total;
}

std::vector<size_t> SegmentColumns::WithLenders(std::span<const size_t> slots) const {
  std::vector<size_t> all(slots.begin(), slots.end());
  if (!loan_ || std::ranges::count(slots, loan_->borrower) == 0) return all;
  for (const size_t lender : loan_->lenders) {
    if (std::ranges::count(all, lender) == 0) all.push_back(lender);
  }
  return all;
}

std::unique_ptr<ColumnReader> SegmentColumns::Lend(size_t slot) {
  return std::make_unique<LentReader>(*this, slot);
}

Resumable<> SegmentColumns::Load(std::span<const size_t> slots, const Selection& rows) {
  std::vector<size_t> with_lenders;
  if (loan_) slots = with_lenders = WithLenders(slots);
  std::vector<Resumable<>> work;
  work.reserve(slots.size());
  for (const size_t slot : slots) {
    if (const Entry& entry = EntryOf(slot); entry.packed == nullptr)
      work.push_back(Naming(slot, entry.reader->Load(rows)));
  }
  co_await Together(work, /*in_parallel=*/true);
}

Resumable<> SegmentColumns::LoadZones(std::span<const size_t> slots) {
  std::vector<Entry*> entries;
  std::vector<Resumable<std::vector<Zone>>> work;
  for (const size_t slot : slots) {
    Entry& entry = EntryOf(slot);
    if (std::exchange(entry.has_zones, true)) continue;
    entries.push_back(&entry);
    work.push_back(Naming(slot, entry.reader->LoadZones()));
  }
  co_await Together(work);
  for (size_t i = 0; i < work.size(); ++i) entries[i]->zones = work[i].Take();
}

Column SegmentColumns::Read(size_t slot, const Selection& rows, bool will_reread) {
  const Entry& entry = EntryOf(slot);
  return WithPlace([&] { return PlaceOf(slot); },
                   [&] {
                     return entry.packed != nullptr && !rows.empty()
                                ? entry.packed->Read(RowList(rows), /*may_share=*/true)
                                : entry.reader->ReadToTest(rows, will_reread);
                   });
}

std::vector<Column> SegmentColumns::Read(std::span<const size_t> slots, const Selection& rows,
                                         const Finisher& finish) {
  std::vector<const Entry*> entries;
  for (const size_t slot : slots) entries.push_back(&EntryOf(slot));
  const auto is_packed = [&](const Entry* entry) {
    return entry->packed != nullptr && !rows.empty();
  };
  std::optional<RowList> listed;
  if (std::ranges::any_of(entries, is_packed)) listed.emplace(rows);
  std::vector<Column> columns(slots.size());
  const auto read = [&](size_t i) {
    const Entry& entry = *entries[i];
    columns[i] =
        WithPlace([&] { return PlaceOf(slots[i]); },
                  [&] {
                    return finish(i, listed && is_packed(&entry) ? entry.packed->Read(*listed)
                                                                 : entry.reader->Read(rows, false));
                  });
  };
  if (rows.count() * slots.size() < kLeastParallelValues &&
      std::ranges::all_of(entries, is_packed)) {
    for (size_t i = 0; i < slots.size(); ++i) read(i);
    return columns;
  }

  // The costliest go first, so that threads finish together.
  std::vector<size_t> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    return entries[a]->cost.decoded > entries[b]->cost.decoded;
  });
  ParallelFor(slots.size(), [&](size_t turn) { read(order[turn]); });
  return columns;
}

void SegmentColumns::Release(uint64_t end) {
  for (auto& [slot, entry] : entries_) entry.reader->Release(end, {});
}

void SegmentColumns::ReleaseAll() {
  for (auto& [slot, entry] : entries_) entry.reader->ReleaseAll();
}

void SegmentColumns::CountSkippedPages(const RowRanges& candidates) {
  for (auto& [slot, entry] : entries_) entry.reader->CountSkippedPages(candidates);
}

Selection ReadFitting(const Selection& rows, uint64_t row, size_t& count,
                      const std::function<void(const Selection&)>& read) {
  for (;;) {
    CheckCancelled();
    Selection part = rows.Next(row, count);
    try {
      if (!part.empty()) read(part);
      return part;
    } catch (const BatchTooLarge&) {
      if (part.count() <= 1) throw;
      count = part.count() / 2;
    }
  }
}

}  // namespace lakesift
