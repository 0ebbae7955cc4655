#pragma once

#include <vector>

#include "column/selection.h"
#include "cuda/queue.h"

namespace lakesift::cuda {

// A mask over all the row groups of a step.
struct MaskOnDevice {
  std::shared_ptr<Context> context;
  Allocation bits;  // In whole words.
  uint64_t rows = 0;
  uint64_t true_count = 0;

  // All clear.
  static MaskOnDevice Make(std::shared_ptr<Context> context, uint64_t rows);
  static MaskOnDevice Upload(std::shared_ptr<Context> context, const Bitmap& mask);
  Bitmap Download() const;
};

// The rows of a pass that are still wanted, as a mask on the device. The host knows only how many
// each *part* has: a row group, or a dictionary. Changes wait for the device, to learn that.
class LiveRows {
 public:
  // All rows. `starts` has the first of each part, and then their number.
  LiveRows(Queue& queue, std::vector<uint64_t> starts);

  MaskSpan mask() const { return mask_; }
  uint64_t rows() const { return starts_.back(); }
  uint64_t count() const { return ranks_of_starts_.back(); }
  uint64_t CountBefore(size_t part) const { return ranks_of_starts_[part]; }
  uint64_t CountIn(size_t part) const { return CountBefore(part + 1) - CountBefore(part); }
  // How many are wanted before each of `rows`.
  std::vector<uint64_t> Rank(std::vector<uint64_t> rows) const;

  // Keeps the rows where `steps` are true. Their columns have a cell for each wanted row.
  void Refine(const std::vector<Step>& steps);

  void Assign(const Bitmap& mask);
  void Assign(const MaskOnDevice& whole, uint64_t first_row);
  // Requires those bits of `whole` to be clear.
  void CopyInto(const MaskOnDevice& whole, uint64_t first_row) const;
  // For the CPU reader: the rows of each part, counted from its first.
  std::vector<Selection> Download() const;

 private:
  void Count();
  void Changed();
  std::vector<uint64_t> RankOnDevice(const std::vector<uint64_t>& rows) const;

  Queue& queue_;
  std::vector<uint64_t> starts_;
  std::vector<uint64_t> ranks_of_starts_;
  MaskSpan mask_;
  Span<uint64_t> ranks_;  // Of each word's first row.
};

}  // namespace lakesift::cuda
