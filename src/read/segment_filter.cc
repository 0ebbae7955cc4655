#include "read/segment_filter.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "expr/evaluate_packed.h"
#include "expr/prune/predict.h"

namespace lakesift {
namespace {

// A filter's values should stay in the second-level cache between decoding and testing.
constexpr uint64_t kWindowBytes = uint64_t{256} << 10;
constexpr uint64_t kMostWindowRows = uint64_t{32} << 10;

bool IsEquality(const Predicate& part) {
  return part.kind == Predicate::Kind::kTest && !part.negated &&
         part.left->kind == Term::Kind::kColumn && !part.test->points().empty();
}

std::vector<size_t> SlotsOf(const std::vector<const Predicate*>& parts) {
  std::vector<size_t> slots;
  for (const Predicate* part : parts)
    slots.insert(slots.end(), part->slots.begin(), part->slots.end());
  return DistinctSlots(std::move(slots));
}

// Where a predicate may be true, given where some of its parts may be.
RowRanges PossibleRows(const Predicate& predicate, const RowRanges& all,
                       const std::map<const Predicate*, RowRanges>& of_parts) {
  if (const auto part = of_parts.find(&predicate); part != of_parts.end()) return part->second;
  const bool is_or = predicate.kind == Predicate::Kind::kOr;
  RowRanges possible = is_or ? RowRanges() : all;
  for (const PredicatePtr& child : predicate.children) {
    const RowRanges rows = PossibleRows(*child, all, of_parts);
    possible = is_or ? possible.Union(rows) : possible.Intersect(rows);
  }
  return possible;
}

}  // namespace

std::vector<size_t> DistinctSlots(std::vector<size_t> slots) {
  std::sort(slots.begin(), slots.end());
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
  return slots;
}

std::vector<size_t> SegmentFilter::Slots() const {
  return SlotsOf(PartsWhere([](const Predicate&) { return true; }));
}
std::vector<size_t> SegmentFilter::BloomFilterSlots() { return SlotsOf(BloomParts()); }
std::vector<size_t> SegmentFilter::DictionarySlots() { return SlotsOf(DictionaryParts()); }

std::vector<const Predicate*> SegmentFilter::PartsWhere(const PartTest& provable) const {
  std::vector<const Predicate*> parts;
  for (const OpenConjunct& conjunct : conjuncts_) {
    const std::vector<const Predicate*> found = RefutableParts(*conjunct.predicate, provable);
    parts.insert(parts.end(), found.begin(), found.end());
  }
  return parts;
}

std::vector<const Predicate*> SegmentFilter::BloomParts() {
  return PartsWhere([&](const Predicate& part) {
    return IsEquality(part) && columns_[part.slots[0]].has_bloom_filter();
  });
}

std::vector<const Predicate*> SegmentFilter::DictionaryParts() {
  return PartsWhere([&](const Predicate& part) {
    return part.slots.size() == 1 && columns_[part.slots[0]].is_all_in_dictionary();
  });
}

bool SegmentFilter::SurvivesWithout(std::vector<const Predicate*> refuted) const {
  std::sort(refuted.begin(), refuted.end());
  const auto is_refuted = [&](const Predicate& part) {
    return std::binary_search(refuted.begin(), refuted.end(), &part);
  };
  return std::all_of(conjuncts_.begin(), conjuncts_.end(), [&](const OpenConjunct& conjunct) {
    return MayHold(*conjunct.predicate, is_refuted);
  });
}

Resumable<bool> SegmentFilter::PassesBloomFilters() {
  const RowRanges possible = co_await PruneWithBloomFilters();
  co_return !possible.empty() || columns_.rows() == 0;
}

Resumable<RowRanges> SegmentFilter::PruneWithBloomFilters() {
  // Each column is probed once, for the values of all its parts in turn.
  struct Probe {
    std::vector<const Predicate*> parts;
    std::vector<Scalar> joined;
  };
  std::map<size_t, Probe> probes;
  for (const Predicate* part : BloomParts()) probes[part->slots[0]].parts.push_back(part);
  std::vector<Resumable<std::vector<BloomZone>>> work;
  for (auto& [slot, probe] : probes) {
    std::span<const Scalar> values = probe.parts[0]->test->points();
    if (probe.parts.size() > 1) {
      for (const Predicate* part : probe.parts)
        probe.joined.insert(probe.joined.end(), part->test->points().begin(),
                            part->test->points().end());
      values = probe.joined;
    }
    work.push_back(columns_.Naming(slot, columns_[slot].ProbeBloomZones(values)));
  }
  co_await Together(work);

  std::map<const Predicate*, RowRanges> of_parts;
  auto answer = work.begin();
  for (const auto& [slot, probe] : probes) {
    const std::vector<BloomZone> zones = (answer++)->Take();
    size_t end = 0;
    for (const Predicate* part : probe.parts) {
      const size_t begin = std::exchange(end, end + part->test->points().size());
      RowRanges& rows = of_parts[part];
      for (const BloomZone& zone : zones) {
        if (zone.possible.Count(begin, end) > 0) rows.Add(zone.rows);
      }
    }
  }
  RowRanges possible({0, columns_.rows()});
  for (const OpenConjunct& conjunct : conjuncts_)
    possible = possible.Intersect(PossibleRows(*conjunct.predicate, possible, of_parts));
  co_return possible;
}

Resumable<bool> SegmentFilter::PassesDictionaries() {
  const std::vector<const Predicate*> parts = DictionaryParts();
  const std::vector<size_t> slots = SlotsOf(parts);
  std::vector<Resumable<std::shared_ptr<const Column>>> work;
  for (const size_t slot : slots)
    work.push_back(columns_.Naming(slot, columns_[slot].LoadDictionary()));
  is_loading_dictionaries_ = true;
  co_await Together(work);
  is_loading_dictionaries_ = false;
  std::map<size_t, std::shared_ptr<const Column>> dictionaries;
  for (size_t i = 0; i < slots.size(); ++i) dictionaries[slots[i]] = work[i].Take();
  std::vector<const Predicate*> refuted;
  for (const Predicate* part : parts) {
    const std::shared_ptr<const Column>& dictionary = dictionaries[part->slots[0]];
    if (!dictionary) continue;
    // Nulls are never entries, so a part that is true for null may hold whatever the entries say.
    const Evaluator::Answers& answers = evaluator_.AnswersFor(*part, dictionary);
    if (!answers.for_null && !answers.hide_failures && answers.entries.Count() == 0)
      refuted.push_back(part);
  }
  co_return SurvivesWithout(std::move(refuted));
}

Resumable<RowRanges> SegmentFilter::PruneWithZones() {
  const std::vector<size_t> slots = Slots();
  co_await columns_.LoadZones(slots);
  const RowRange all{0, columns_.rows()};
  RowRanges possible(all);
  for (OpenConjunct& conjunct : conjuncts_) {
    Prediction prediction =
        Predict(*conjunct.predicate, all, [&](size_t slot) { return columns_.ZonesOf(slot); });
    possible = possible.Intersect(prediction.possible);
    conjunct.certain = std::move(prediction.certain);
  }
  co_return possible;
}

Resumable<RowRanges> SegmentFilter::Prune(Pruning layers, Counters& counters, bool will_recur) {
  RowRanges candidates({0, columns_.rows()});
  auto outcome = &Metrics::row_groups_read;
  // These two can only spare reading the filter's columns, which would rule out as much. A
  // dictionary comes with those anyway, and seldom rules out everything.
  if (const uint64_t trip = columns_.round_trip_bytes(); trip > 0) {
    const uint64_t at_stake = columns_.CostOf(Slots()).stored;
    layers.bloom &= at_stake > trip || will_recur;
    layers.dictionary &= at_stake > 32 * trip;
  }
  if (layers.bloom) {
    candidates = co_await PruneWithBloomFilters();
    if (candidates.empty()) outcome = &Metrics::row_groups_skipped_by_bloom;
  }
  after_bloom_filters_ = candidates;
  if (layers.dictionary && outcome == &Metrics::row_groups_read) {
    if (!co_await PassesDictionaries()) outcome = &Metrics::row_groups_skipped_by_dictionary;
  }
  if (layers.pages && outcome == &Metrics::row_groups_read) {
    const RowRanges in_bounds = co_await PruneWithZones();
    candidates = candidates.Intersect(in_bounds);
    if (candidates.empty()) outcome = &Metrics::row_groups_skipped_by_pages;
  }
  counters.Add(outcome);
  co_return outcome == &Metrics::row_groups_read ? candidates : RowRanges();
}

RowRanges SegmentFilter::LookUp(RowRanges candidates) {
  constexpr uint64_t kMostRows = uint64_t{4} << 20;
  constexpr uint64_t kRowsPerMatch = 1024;
  if (candidates.empty()) return candidates;
  const RowRange window{candidates.ranges().front().begin, candidates.ranges().back().end};
  for (OpenConjunct& conjunct : conjuncts_) {
    const Predicate& predicate = *conjunct.predicate;
    const bool is_likely_rare = IsEquality(predicate) && predicate.test->points().size() == 1;
    const PackedRows* const packed = is_likely_rare ? columns_.packed(predicate.slots[0]) : nullptr;
    if (packed == nullptr || window.size() > kMostRows) continue;
    std::optional<Bitmap> marks = EvaluatePacked(predicate, *packed, window, evaluator_);
    if (!marks) continue;
    const Selection passing(window.begin, std::move(*marks));
    if (passing.count() > window.size() / kRowsPerMatch + 1) continue;
    conjunct.certain = passing.empty() ? RowRanges() : passing.ToRanges();
    return candidates.Intersect(conjunct.certain);
  }
  return candidates;
}

// The cost of a conjunct for each row that it drops. The lowest goes first.
double SegmentFilter::Rank(const OpenConjunct& conjunct) {
  const ColumnCost cost = columns_.CostOf(conjunct.predicate->slots);
  // A guess, worth a hundred rows, until there are counts.
  double seen = 100;
  double passed = IsEquality(*conjunct.predicate) ? 10 : 50;
  if (conjunct.rate != nullptr) {
    seen += static_cast<double>(conjunct.rate->seen.load(std::memory_order_relaxed));
    passed += static_cast<double>(conjunct.rate->passed.load(std::memory_order_relaxed));
  }
  // A function costs about as much as decoding so many bytes.
  constexpr uint64_t kBytesPerCall = 16;
  const uint64_t per_row = conjunct.predicate->computes ? kBytesPerCall : 1;
  return static_cast<double>(cost.stored + cost.decoded + per_row * columns_.rows()) /
         std::max(1 - passed / seen, 1e-6);
}

Resumable<> SegmentFilter::Apply(Selection& rows, std::span<const size_t> reread,
                                 PredicatePtr extra) {
  std::vector<std::pair<double, const OpenConjunct*>> order;
  for (const OpenConjunct& conjunct : conjuncts_) order.emplace_back(Rank(conjunct), &conjunct);
  const OpenConjunct extra_conjunct{extra};
  // A function warns of the values at which it fails, so it must see only rows that pass.
  if (extra) order.emplace_back(extra->computes ? HUGE_VAL : Rank(extra_conjunct), &extra_conjunct);
  if (extra && (extras_.empty() || extras_.back() != extra)) extras_.push_back(extra);
  std::stable_sort(order.begin(), order.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });

  // One round trip for all conjuncts costs less than the pages that an earlier one could spare.
  if (columns_.is_remote()) {
    std::vector<size_t> slots;
    for (const auto& [rank, conjunct] : order) {
      if (!rows.Without(conjunct->certain).empty())
        slots.insert(slots.end(), conjunct->predicate->slots.begin(),
                     conjunct->predicate->slots.end());
    }
    slots = DistinctSlots(std::move(slots));
    co_await columns_.Load(slots, rows);
  }

  std::unordered_map<size_t, size_t> last_turns;  // By slot.
  for (size_t turn = 0; turn < order.size(); ++turn) {
    for (const size_t slot : columns_.WithLenders(order[turn].second->predicate->slots))
      last_turns[slot] = turn;
  }
  for (const size_t slot : reread) last_turns[slot] = order.size();
  for (size_t turn = 0; turn < order.size(); ++turn) {
    const OpenConjunct& conjunct = *order[turn].second;
    const Selection undecided = rows.Without(conjunct.certain);
    if (undecided.empty()) continue;
    const size_t alive = rows.count();
    if (!EvaluateInPlace(*conjunct.predicate, undecided, rows)) {
      std::vector<size_t> needed_later;
      for (const size_t slot : conjunct.predicate->slots) {
        const auto is_needed_later = [&](size_t one) { return last_turns[one] > turn; };
        if (std::ranges::any_of(columns_.WithLenders({&slot, 1}), is_needed_later))
          needed_later.push_back(slot);
      }
      std::ranges::sort(needed_later);
      co_await columns_.Load(conjunct.predicate->slots, undecided);
      Evaluate(*conjunct.predicate, undecided, needed_later, rows);
    }
    if (conjunct.rate == nullptr) continue;
    conjunct.rate->seen.fetch_add(alive, std::memory_order_relaxed);
    conjunct.rate->passed.fetch_add(rows.count(), std::memory_order_relaxed);
  }
}

bool SegmentFilter::EvaluateInPlace(const Predicate& predicate, const Selection& undecided,
                                    Selection& rows) {
  // Testing so many rows in place costs about as much as picking one out.
  constexpr size_t kRowsPerPick = 128;
  const PackedRows* const packed =
      predicate.slots.size() == 1 ? columns_.packed(predicate.slots[0]) : nullptr;
  if (packed == nullptr || undecided.count() < rows.size() / kRowsPerPick) return false;
  std::optional<Bitmap> marks = EvaluatePacked(predicate, *packed, rows.window(), evaluator_);
  if (marks) rows.Keep(std::move(*marks));
  return marks.has_value();
}

void SegmentFilter::Evaluate(const Predicate& predicate, const Selection& undecided,
                             std::span<const size_t> reread, Selection& rows) {
  const std::vector<size_t>& slots = predicate.slots;
  const auto is_reread = [&](size_t slot) { return std::ranges::binary_search(reread, slot); };
  size_t window_rows = std::clamp<uint64_t>(
      kWindowBytes / (columns_.CostOf(slots).decoded / columns_.rows() + 1), 1, kMostWindowRows);
  const Selection nothing;
  for (uint64_t row = undecided.window().begin;;) {
    const Selection part = ReadFitting(undecided, row, window_rows, [&](const Selection& window) {
      SlotColumns values;
      for (const size_t slot : slots)
        values.emplace(slot, columns_.Read(slot, window, is_reread(slot)));
      rows.Refine(window, evaluator_.Run(predicate, values, window.count()));
    });
    if (part.empty()) break;
    row = part.window().end;
    for (const size_t slot : slots) columns_[slot].Release(row, is_reread(slot) ? rows : nothing);
  }
}

}  // namespace lakesift
