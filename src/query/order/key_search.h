#pragma once

#include <string>
#include <vector>

#include "query/order/best_rows.h"
#include "read/segment_cursor.h"

namespace lakesift {

// Searches one segment for rows that belong in the top N, in rounds that begin with the pages whose
// bounds are best and double in size. Use from one thread at a time.
class KeySearch {
 public:
  // The segment starts at `first_row`. All that is passed by reference must outlive this.
  KeySearch(const ScanPlan& plan, const ReadLimits& limits, SegmentColumns& columns,
            SegmentFilter& filter, RowId first_row, BestRows& best, WarningLog& warnings);

  // Orders the rows that pruning left. This and the next return whether there is more to search.
  Resumable<bool> Start(RowRanges candidates);
  Resumable<bool> SearchNext();

  // No row that is still to be searched sorts before this. Requires that there is one.
  const std::string& next_key() const { return stretches_.back().best_key; }
  const RowRanges& searched() const { return searched_; }

 private:
  // Rows with common bounds on the first key.
  struct Stretch {
    RowRange rows;
    const Bounds* bounds;
    std::string best_key;
  };

  std::span<const Zone> ZonesOfFirstKey();
  RowRanges TakeRound();
  Resumable<> Search(Selection rows);
  std::span<const size_t> SlotsOfKeys(bool of_all) const;
  std::vector<size_t> WithFilterSlots(std::span<const size_t> others) const;
  void KeepBestRanked(Selection& rows);
  void ForEachPart(const Selection& rows, const std::function<void(const Selection&)>& read);
  RowId IdOf(uint64_t row) const { return {first_row_.file, first_row_.row + row}; }
  bool Finish();

  const ScanPlan& plan_;
  const ReadLimits& limits_;
  SegmentColumns& columns_;
  SegmentFilter& filter_;
  RowId first_row_;
  BestRows& best_;
  Evaluator evaluator_;
  std::vector<TermPtr> keys_;
  std::vector<size_t> key_slots_;  // That they read.
  std::vector<Zone> computed_zones_;

  const Bounds unknown_;
  std::vector<Stretch> stretches_;  // The best is last.
  RowRanges searched_;
  uint64_t round_rows_ = 0;
  uint64_t pass_rows_ = 0;
};

}  // namespace lakesift
