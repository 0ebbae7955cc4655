#pragma once

#include "cuda/kernels/status.h"

// The kernels that count and move row masks.
namespace lakesift::cuda {

// The 32 bits from `row` on. Those past the end are clear.
LAKESIFT_PORTABLE uint32_t BitsFrom(MaskSpan mask, uint64_t row) {
  const uint64_t word = row / 32;
  const uint64_t low = word < mask.size ? mask[word] : 0;
  const uint64_t high = word + 1 < mask.size ? mask[word + 1] : 0;
  return static_cast<uint32_t>((high << 32 | low) >> (row % 32));
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const CountMask& task, Status /*status*/) {
  const uint64_t word = warp.item();
  if (word == task.mask.size) task.counts[word] = 0;
  if (word >= task.mask.size) return;
  const uint32_t bits = task.mask[word] & FirstLanes(task.rows - 32 * word);
  task.mask[word] = bits;
  task.counts[word] = CountBits(bits);
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const RankRows& task, Status /*status*/) {
  if (warp.item() >= task.rows.size) return;
  uint64_t& row = task.rows[warp.item()];
  const uint32_t before = row % 32 == 0 ? 0 : task.mask[row / 32] & FirstLanes(row % 32);
  row = task.ranks[row / 32] + CountBits(before);
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const SliceMask& task, Status /*status*/) {
  const uint64_t word = warp.item();
  if (word < task.part.size) task.part[word] = BitsFrom(task.whole, task.first_row + 32 * word);
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const MergeMask& task, Status /*status*/) {
  if (warp.item() >= task.part.size) return;
  const uint64_t word = task.first_row / 32 + warp.item();
  const uint64_t bits = uint64_t{task.part[warp.item()]} << (task.first_row % 32);
  if (const auto low = static_cast<uint32_t>(bits); low != 0) AtomicOr(task.whole[word], low);
  if (const auto high = static_cast<uint32_t>(bits >> 32); high != 0)
    AtomicOr(task.whole[word + 1], high);
}

}  // namespace lakesift::cuda
