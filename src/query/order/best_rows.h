#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "column/selection.h"
#include "query/plan/plan.h"
#include "query/plan/row_id.h"

namespace lakesift {

// The first `limit` rows seen so far, by their sort keys and then their identity, so that the
// answer does not depend on the order in which they are offered. Thread-safe.
//
// Rows pile up, and are cut back to `limit` by selection whenever the pile has grown by a share of
// that, which takes constant time a row where a heap takes log k.
//
// Later keys only break ties, so while ties are few, rows may come with their first key alone. All
// such rows that tie with the last winner are kept, for a sort to decide on.
class BestRows {
 public:
  // `keys` must outlive this. Throws an out-of-memory Error once the keys need over `most_bytes`.
  BestRows(std::span<const SortKey> keys, uint64_t limit, uint64_t most_bytes)
      : keys_(keys), limit_(limit), most_bytes_(most_bytes) {}

  // `columns` are the keys of `rows`, or only their first. The rows count from `first`.
  void Offer(std::span<const Column> columns, const Selection& rows, RowId first);

  bool needs_later_keys() const { return needs_later_keys_; }
  // Says that so many rows are the best of some by the first key, ties included.
  void NoteTiedWinners(uint64_t count);

  // What a row must satisfy to be among them, given that it comes no earlier than `from`. Null
  // until `limit` rows have been seen.
  PredicatePtr Cutoff(RowId from) const;
  // Whether such a row may satisfy it, if its first key lies within `bounds`.
  bool MayEnter(RowId from, const Bounds& bounds) const;

  struct Winners {
    std::vector<RowId> ids;
    bool has_open_ties = false;  // Otherwise they are in order, and no more than the limit.
  };
  // Nothing may be offered afterwards.
  Winners Take();

 private:
  struct Entry {
    uint64_t rank;  // Settles most comparisons without a look at the key.
    uint64_t key_offset;
    uint32_t key_size : 31;
    uint32_t lacks_later_keys : 1;
    uint32_t file;
    uint64_t row;
  };

  std::span<Entry> entries() { return {entries_.as<Entry>(), entries_.size() / sizeof(Entry)}; }
  std::string_view KeyOf(const Entry& entry) const {
    return {key_bytes_.as<char>() + entry.key_offset, entry.key_size};
  }
  bool Precedes(const Entry& a, const Entry& b) const;
  // Whether `open` lacks the keys that would tell it from `other`.
  bool MayTie(const Entry& open, const Entry& other) const;
  size_t CountUndecided();
  // The keys of `offered` are in `bytes`.
  void Add(std::span<Entry> offered, std::string_view bytes);
  void CutBack();

  const std::span<const SortKey> keys_;
  const uint64_t limit_;
  const uint64_t most_bytes_;

  std::atomic<bool> needs_later_keys_ = false;

  mutable std::mutex mutex_;
  Buffer entries_;
  Buffer key_bytes_;
  RowId worst_;
  // Each on the table's columns, and on the first key as if it were one.
  struct Test {
    PredicatePtr of_row;
    PredicatePtr of_key;
  };
  const Test& TestFrom(RowId from) const;
  Test up_to_worst_;
  Test before_worst_;
};

}  // namespace lakesift
