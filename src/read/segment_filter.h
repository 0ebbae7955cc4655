#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <vector>

#include "expr/evaluate.h"
#include "read/segment_columns.h"

namespace lakesift {

// How many rows a conjunct has seen and passed, over all the segments of a run.
struct PassRate {
  std::atomic<uint64_t> seen = 0;
  std::atomic<uint64_t> passed = 0;
};

// A conjunct that a segment still has to evaluate.
struct OpenConjunct {
  PredicatePtr predicate;
  PassRate* rate = nullptr;  // May be null.
  RowRanges certain{};       // Where metadata proves it true.
};

// Finds the rows of a segment that pass a filter: first from metadata, a layer at a time, and then
// by decoding the filter's columns, each at the rows that are still alive.
class SegmentFilter {
 public:
  // `columns` must outlive this, and so must `warnings`, which is as for an Evaluator.
  SegmentFilter(std::vector<OpenConjunct> conjuncts, SegmentColumns& columns,
                WarningLog* warnings = nullptr)
      : conjuncts_(std::move(conjuncts)), columns_(columns), evaluator_(warnings) {}

  bool empty() const { return conjuncts_.empty(); }
  // The columns that it reads.
  std::vector<size_t> Slots() const;

  // The columns that each of the next two would consult.
  std::vector<size_t> BloomFilterSlots();
  std::vector<size_t> DictionarySlots();
  // False when no row can pass.
  Resumable<bool> PassesBloomFilters();
  Resumable<bool> PassesDictionaries();
  // The same in two halves, for a caller that tests the dictionaries itself: the parts of the
  // filter that one could refute, and whether a row can pass when some are refuted.
  std::vector<const Predicate*> DictionaryParts();
  bool SurvivesWithout(std::vector<const Predicate*> refuted) const;

  // The rows that may pass. Notes those that must.
  Resumable<RowRanges> PruneWithZones();

  // Runs the layers that are on, and counts the segment as read or as skipped by one of them.
  // `will_recur` says that later queries will find the bloom filters that this one fetches.
  Resumable<RowRanges> Prune(Pruning layers, Counters& counters, bool will_recur = false);
  // Narrows `candidates` to the rows that pass an equality on a column that is in memory, if there
  // is one and few rows do. Most segments of a look-up then open no other column.
  RowRanges LookUp(RowRanges candidates);
  // Whether what Prune is waiting for is data, and no index.
  bool is_loading_dictionaries() const { return is_loading_dictionaries_; }
  // The rows that bloom filters left when Prune ran.
  const RowRanges& after_bloom_filters() const { return after_bloom_filters_; }

  // Drops the rows that fail the filter, or `extra` if it is not null. The columns in `reread`,
  // which is sorted, keep what they decompressed for the rows that pass.
  Resumable<> Apply(Selection& rows, std::span<const size_t> reread, PredicatePtr extra = nullptr);

 private:
  using PartTest = std::function<bool(const Predicate&)>;

  Resumable<RowRanges> PruneWithBloomFilters();
  std::vector<const Predicate*> BloomParts();
  std::vector<const Predicate*> PartsWhere(const PartTest& provable) const;
  double Rank(const OpenConjunct& conjunct);
  // Returns false, having done nothing, unless it can test the values as they are packed.
  bool EvaluateInPlace(const Predicate& predicate, const Selection& undecided, Selection& rows);
  void Evaluate(const Predicate& predicate, const Selection& undecided,
                std::span<const size_t> reread, Selection& rows);

  std::vector<OpenConjunct> conjuncts_;
  SegmentColumns& columns_;
  Evaluator evaluator_;
  RowRanges after_bloom_filters_;
  bool is_loading_dictionaries_ = false;
  std::vector<PredicatePtr> extras_;  // Kept alive for the evaluator.
};

// Sorted, each once.
std::vector<size_t> DistinctSlots(std::vector<size_t> slots);

}  // namespace lakesift
