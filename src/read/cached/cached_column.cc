#include "read/cached/cached_column.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "column/gather.h"
#include "column/packed_rows.h"
#include "read/cached/fill_plan.h"

namespace lakesift {
namespace {

using Zones = std::vector<Zone>;
using Dictionary = std::shared_ptr<const Column>;

uint64_t FootprintOf(const Zones& zones) {
  uint64_t bytes = (zones.size() + 1) * sizeof(Zone);
  for (const Zone& zone : zones) {
    for (const std::optional<Scalar>* end : {&zone.bounds.least, &zone.bounds.most}) {
      if (const auto* text = *end ? std::get_if<std::string>(&**end) : nullptr)
        bytes += text->size() + 32;
    }
  }
  return bytes;
}

// The rows of `wanted` in order, given those of them that are `held` and the others.
Column Interleaved(const Selection& wanted, const RowRanges& held, const Column& of_held,
                   const Column& of_others) {
  std::vector<RowRef> refs;
  uint32_t next[2] = {0, 0};
  const auto add = [&](uint32_t source, RowRange rows) {
    for (size_t left = wanted.Count(rows); left > 0; --left)
      refs.push_back({source, next[source]++});
  };
  uint64_t row = 0;
  for (const RowRange& range : held.Overlapping(wanted.window())) {
    add(1, {std::exchange(row, range.end), range.begin});
    add(0, range);
  }
  add(1, {row, UINT64_MAX});
  const Column* const sources[] = {&of_held, &of_others};
  return Gather(of_held.type, sources, refs);
}

class CachedColumn final : public ColumnReader {
 public:
  CachedColumn(CachedSegment& segment, const FieldPath& path)
      : segment_(segment), key_(segment.KeyOf(CacheItem::kValues, path)) {
    Find();
    is_whole_ = cached_ && cached_->count() == segment.rows();
    if (is_whole_) {
      Count(/*is_hit=*/true);
    } else {
      stored();
    }
  }

  // A preload goes the long way, to get the zones too.
  const PackedRows* packed() const override {
    return is_whole_ && !segment_.visit().is_preload ? cached_.get() : nullptr;
  }

  ColumnCost cost() const override {
    return is_whole_ ? ColumnCost{.decoded = cached_->footprint()} : stored_->cost();
  }

  // Testing what is packed costs about as little as asking these two.
  bool has_bloom_filter() const override { return !is_whole_ && stored_->has_bloom_filter(); }
  bool is_all_in_dictionary() const override {
    return !is_whole_ && stored_->is_all_in_dictionary();
  }

  Resumable<std::vector<BloomZone>> ProbeBloomZones(std::span<const Scalar> values) override {
    const ByteRange place = stored().bloom_filter_bytes();
    const std::shared_ptr<const Bytes> whole = co_await segment_.CachedBytes(place);
    Resumable<std::vector<BloomZone>> probe = stored().ProbeBloomZones(values);
    if (!whole) co_return co_await probe;
    while (Fetch* fetch = probe.Advance()) {
      std::vector<Bytes> parts;
      for (const ByteRange range : fetch->ranges())
        parts.push_back(whole->Slice(range.offset - place.offset, range.length));
      fetch->Supply(std::move(parts));
    }
    co_return probe.Take();
  }

  Resumable<Dictionary> LoadDictionary() override {
    const CacheKey key = segment_.KeyOf(CacheItem::kDictionary, key_.path);
    Dictionary entries = segment_.memory().Find<Column>(key, segment_.visit());
    segment_.Count(entries != nullptr);
    if (entries) co_return entries;
    entries = co_await stored().LoadDictionary();
    if (entries) Keep(key, *entries);
    co_return entries;
  }

  Resumable<Zones> LoadZones() override {
    const CacheKey key = segment_.KeyOf(CacheItem::kZones, key_.path);
    std::shared_ptr<const Zones> zones = segment_.memory().Find<Zones>(key, segment_.visit());
    segment_.Count(zones != nullptr);
    if (zones) co_return *zones;
    Zones loaded = co_await stored().LoadZones();
    zones = std::make_shared<const Zones>(loaded);
    segment_.memory().Offer(key, zones, FootprintOf(loaded), segment_.visit());
    co_return loaded;
  }

  Resumable<> Load(const Selection& rows) override {
    if (segment_.visit().is_preload && !std::exchange(has_preloaded_zones_, true))
      std::ignore = co_await LoadZones();
    if (is_whole_ || rows.empty()) co_return;
    if (may_fill_ && CountHeld(rows) < rows.count()) {
      Find();
      co_await Fill(rows);
    }
    const size_t held = CountHeld(rows);
    Count(held == rows.count());
    if (held == rows.count()) co_return;
    may_fill_ = false;  // A fill that fails would take what this loads with it.
    const Selection others = held > 0 ? rows.Without(held_) : Selection();
    co_await stored().Load(held > 0 ? others : rows);
  }

  Column Read(const Selection& rows, bool will_reread) override {
    return ReadWith(&ColumnReader::Read, rows, will_reread);
  }
  Column ReadToTest(const Selection& rows, bool will_reread) override {
    return ReadWith(&ColumnReader::ReadToTest, rows, will_reread);
  }

  void Release(uint64_t end, const Selection& still_wanted) override {
    if (stored_) stored_->Release(end, still_wanted);
  }
  void ReleaseAll() override {
    if (stored_) stored_->ReleaseAll();
  }
  void CountSkippedPages(const RowRanges& candidates) override {
    if (has_missed_ || !cached_) stored().CountSkippedPages(candidates);
  }

 private:
  ColumnReader& stored() {
    if (!stored_) stored_ = segment_.OpenStoredColumn(key_.path);
    return *stored_;
  }

  const DataType& stored_type() const { return FieldAt(segment_.schema().fields, key_.path).type; }

  size_t CountHeld(const Selection& rows) const {
    size_t count = 0;
    for (const RowRange& range : held_.Overlapping(rows.window())) count += rows.Count(range);
    return count;
  }

  // A column is one hit or, if any of its rows was not there, one miss.
  void Count(bool is_hit) {
    if (!has_missed_ && (!is_hit || !has_hit_)) segment_.Count(is_hit);
    (is_hit ? has_hit_ : has_missed_) = true;
  }

  // Takes what the cache has now, unless that lacks rows which a Load has counted on.
  void Find() {
    auto found = segment_.memory().Find<PackedRows>(key_, segment_.visit());
    if (key_.path.size() > 1 && (!found || found->count() < segment_.rows())) {
      const CacheKey top = segment_.KeyOf(CacheItem::kValues, {key_.path[0]});
      if (const auto parent = segment_.memory().Find<PackedRows>(top, segment_.visit());
          parent && parent->count() == segment_.rows()) {
        found =
            std::make_shared<const PackedRows>(parent->FieldAt(std::span(key_.path).subspan(1)));
        parent_ = parent;
      }
    }
    if (!found || found == cached_) return;
    if (!cached_ && found->count() == segment_.rows() && !stored_) {
      cached_ = std::move(found);
    } else if (RowRanges held = found->Held(); held.Intersect(held_) == held_) {
      cached_ = std::move(found);
      held_ = std::move(held);
    }
  }

  void Keep(const CacheKey& key, const Column& entries) const {
    const MemoryCache::Admission admission =
        segment_.memory().Admit(key, entries.ByteSize(), segment_.visit());
    if (!admission) return;
    const BudgetScope uncharged(nullptr);
    const auto copy = std::make_shared<const Column>(Column{entries.type,
                                                            entries.length,
                                                            0,
                                                            {},
                                                            Bytes::CopyOf(entries.values.span()),
                                                            Bytes::CopyOf(entries.data.span())});
    segment_.memory().Put(key, copy,
                          sizeof(Column) + copy->values.footprint() + copy->data.footprint(),
                          admission, segment_.visit());
  }

  Resumable<> Fill(const Selection& rows) {
    if (!HasRoomToFill()) co_return;
    const FillPlan plan(stored_type(), segment_.rows(), stored().cost().decoded,
                        segment_.memory().capacity());
    const RowRanges wanted = plan.Around(rows, held_);
    if (wanted.empty()) co_return;
    // A miss of other rows of the column says little about these.
    CacheKey missed = key_;
    missed.path.push_back(wanted.ranges().front().begin);
    const MemoryCache::Admission admission =
        segment_.memory().Admit(missed, plan.BytesOf(wanted), segment_.visit());

    if (!admission) co_return;
    const FillClaim claim = segment_.Claim();
    Find();
    const RowRanges missing = plan.Within(plan.Around(rows, held_), admission.bytes);
    if (missing.empty()) co_return;
    Count(/*is_hit=*/false);
    const Selection loaded({missing.ranges().front().begin, missing.ranges().back().end}, missing);
    try {
      co_await stored().Load(loaded);
      for (const RowRange piece : plan.PiecesOf(missing)) {
        if (!Add(piece, admission)) break;
      }
      // Pages that a wanted row still needs are not fetched twice.
      stored().Release(loaded.window().end, rows.Without(held_));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      // The fault, or the want of memory, may lie in rows that nobody has asked for.
      may_fill_ = false;
      stored_ = segment_.OpenStoredColumn(key_.path);
    }
  }

  bool Add(RowRange rows, const MemoryCache::Admission& admission) {
    CheckCancelled();
    const auto values =
        std::make_shared<const PackedColumn>(stored().Read(Selection(rows), false), stored_type());
    const auto grown = std::make_shared<PackedRows>(cached_ ? *cached_ : PackedRows());
    grown->Add({rows, values});
    if (!segment_.memory().Put(key_, grown, grown->footprint(), admission, segment_.visit()))
      return false;
    values->LeaveBudget();
    cached_ = grown;
    held_ = held_.Union(RowRanges(rows));
    return true;
  }

  Column ReadWith(Column (ColumnReader::*read)(const Selection&, bool), const Selection& rows,
                  bool will_reread) {
    if (is_whole_ && !rows.empty()) return cached_->Read(RowList(rows));
    const size_t held = CountHeld(rows);
    if (held == 0) return (stored().*read)(rows, will_reread);
    Column of_held = cached_->Read(RowList(rows));
    if (held == rows.count()) return of_held;
    return Interleaved(rows, held_, of_held, (stored().*read)(rows.Without(held_), will_reread));
  }

  CachedSegment& segment_;
  const CacheKey key_;
  std::shared_ptr<const PackedRows> cached_;  // May be null.
  std::shared_ptr<const PackedRows> parent_;  // Held so that it is not evicted while it is in use.
  RowRanges held_;                            // By `cached_`, unless it was whole from the start.
  std::unique_ptr<ColumnReader> stored_;
  bool is_whole_ = false;
  bool may_fill_ = true;
  bool has_hit_ = false;
  bool has_missed_ = false;
  bool has_preloaded_zones_ = false;
};

}  // namespace

std::unique_ptr<ColumnReader> OpenCachedColumn(CachedSegment& segment, const FieldPath& path) {
  return std::make_unique<CachedColumn>(segment, path);
}

}  // namespace lakesift
