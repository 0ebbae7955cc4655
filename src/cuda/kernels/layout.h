#pragma once

#include "cuda/kernels/cells.h"
#include "cuda/kernels/status.h"

// The kernels that give cells Arrow's layout, and that move bytes about.
namespace lakesift::cuda {

LAKESIFT_PORTABLE void Run(const Warp& warp, const MeasureStrings& task, Status /*status*/) {
  const uint64_t row = warp.item();
  if (row < task.sizes.size)
    task.sizes[row] = row + 1 < task.sizes.size ? BytesAt(task.strings, row).size : 0;
}

LAKESIFT_PORTABLE bool FitOneBatch(const CutBatches& task, uint64_t begin, uint64_t end) {
  uint64_t text = 0;
  for (uint64_t i = 0; i < task.starts.size; ++i)
    text += task.starts[i][end] - task.starts[i][begin];
  return text <= INT32_MAX && text + (end - begin) * task.fixed_row_bytes <= task.limit;
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const CutBatches& task, Status /*status*/) {
  if (warp.lane != 0) return;
  uint64_t begin = 0;
  for (uint64_t batch = 0; batch < task.ends.size; ++batch) {
    uint64_t end = Least(begin + 1, task.rows);
    for (uint64_t most = task.rows; end < most;) {
      const uint64_t middle = (end + most + 1) / 2;
      if (FitOneBatch(task, begin, middle)) {
        end = middle;
      } else {
        most = middle - 1;
      }
    }
    task.ends[batch] = begin = end;
  }
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const PickValues& task, Status /*status*/) {
  if (warp.item() >= task.positions.size) return;
  uint64_t& position = task.positions[warp.item()];
  position = task.values[position];
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const PackBits& task, Status /*status*/) {
  const uint32_t bits = warp.Ballot(warp.item() < task.bytes.size && task.bytes[warp.item()] != 0);
  if (warp.lane != 0) return;
  task.bits[warp.index] = bits;
  const uint32_t zeros = CountBits(FirstLanes(task.bytes.size - warp.item()) & ~bits);
  if (zeros > 0 && task.zeros.size > 0) AtomicAdd(task.zeros[0], zeros);
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const UnpackBits& task, Status /*status*/) {
  const uint64_t row = warp.item();
  if (row < task.bytes.size) task.bytes[row] = task.bits[row / 8] >> (row % 8) & 1;
}

LAKESIFT_PORTABLE bool IsWellFormedUtf8(ByteSpan text) {
  for (uint64_t at = 0; at < text.size;) {
    const uint32_t lead = text[at++];
    if (lead < 0x80) continue;
    const uint32_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC2 || lead > 0xF4 || more > text.size - at) return false;
    uint32_t point = lead & (0x3F >> more);
    for (uint32_t i = 0; i < more; ++i) {
      const uint32_t byte = text[at++];
      if ((byte & 0xC0) != 0x80) return false;
      point = point << 6 | (byte & 0x3F);
    }
    const bool is_overlong = point < (more == 3 ? 0x10000U : more == 2 ? 0x800U : 0x80U);
    if (is_overlong || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF)) return false;
  }
  return true;
}

// The lanes take the bytes in turn, whichever string they belong to, so their stores lie together.
LAKESIFT_PORTABLE void Run(const Warp& warp, const WriteStrings& task, Status status) {
  const uint64_t rows = task.starts.size - 1;
  const uint64_t origin = task.starts[0];
  const uint64_t row = warp.item();
  if (row == 0) StoreWord(task.offsets, task.offset_width, 0, 0, 0);
  if (row < rows)
    StoreWord(task.offsets, task.offset_width, row + 1, 0, task.starts[row + 1] - origin);

  uint64_t owner = warp.index * kLanes;
  const uint64_t end_row = Least(owner + kLanes, rows);
  const uint64_t end = task.starts[end_row];
  uint8_t all_bits = 0;
  for (uint64_t at = task.starts[owner] + warp.lane; at < end; at += kLanes) {
    while (task.starts[owner + 1] <= at) ++owner;
    const uint8_t byte = BytesAt(task.strings, owner)[at - task.starts[owner]];
    task.text[at - origin] = byte;
    all_bits |= byte;
  }
  const bool needs_check = warp.Any(task.check_utf8 && all_bits >= 0x80);
  if (needs_check && row < rows && !IsWellFormedUtf8(BytesAt(task.strings, row)))
    status.Report(task.place, Fault::kUtf8);
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const ShiftOffsets& task, Status /*status*/) {
  const uint64_t row = warp.item();
  if (row * task.width < task.to.size)
    StoreWord(task.to, task.width, row, 0, LoadWord(task.from, task.width, row) + task.shift);
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const GatherBytes& task, Status /*status*/) {
  const ByteSpan source = task.sources[warp.index];
  CopyTogether(warp, source, task.target.Slice(task.positions[warp.index], source.size));
}

}  // namespace lakesift::cuda
