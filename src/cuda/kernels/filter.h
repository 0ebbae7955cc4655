#pragma once

#include "cuda/kernels/cells.h"
#include "cuda/kernels/status.h"

namespace lakesift::cuda {

// As Step::Kind::kRange.
LAKESIFT_PORTABLE bool IsInRange(const Cells& values, uint64_t cell, const Cells& ends,
                                 uint8_t orders) {
  return (Compare(values, cell, ends, 0) & (kEqual | kGreater)) != 0 &&
         (ends.bytes.size == ends.width || (Compare(values, cell, ends, 1) & orders) != 0);
}

LAKESIFT_PORTABLE bool IsMember(const Cells& values, uint64_t cell, const Cells& members) {
  for (uint64_t low = 0, high = CountOf(members); low < high;) {
    const uint64_t middle = (low + high) / 2;
    const Order order = Compare(values, cell, members, middle);
    if (order == kEqual) return true;
    if (order == kGreater) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return false;
}

// Requires at <= text.size.
LAKESIFT_PORTABLE bool HasAt(ByteSpan text, uint64_t at, ByteSpan piece) {
  if (piece.size > text.size - at) return false;
  for (uint64_t i = 0; i < piece.size; ++i) {
    if (text[at + i] != piece[i]) return false;
  }
  return true;
}

LAKESIFT_PORTABLE bool HasPieces(ByteSpan text, const Cells& pieces) {
  const uint64_t last = pieces.bytes.size / sizeof(ByteSpan) - 1;
  if (!HasAt(text, 0, BytesAt(pieces, 0))) return false;
  uint64_t at = BytesAt(pieces, 0).size;
  for (uint64_t i = 1; i < last; ++i) {
    const ByteSpan piece = BytesAt(pieces, i);
    for (; !HasAt(text, at, piece); ++at) {
      if (piece.size >= text.size - at) return false;
    }
    at += piece.size;
  }
  const ByteSpan end = BytesAt(pieces, last);
  return end.size <= text.size - at && HasAt(text, text.size - end.size, end);
}

LAKESIFT_PORTABLE bool Passes(const Step& test, uint64_t cell) {
  switch (test.kind) {
    case Step::Kind::kRange: return IsInRange(test.left, cell, test.right, test.orders);
    case Step::Kind::kMember: return IsMember(test.left, cell, test.right);
    case Step::Kind::kPieces: return HasPieces(BytesAt(test.left, cell), test.right);
    case Step::Kind::kIsNan: return Compare(test.left, cell, test.left, cell) == kUnordered;
    default: return (Compare(test.left, cell, test.right, cell) & test.orders) != 0;
  }
}

LAKESIFT_PORTABLE bool IsLeafTrue(const Step& leaf, uint64_t cell) {
  if (leaf.kind <= Step::Kind::kFalse) return leaf.kind == Step::Kind::kTrue;
  if (leaf.kind == Step::Kind::kIsNull) return IsValid(leaf.left, cell) == leaf.negated;
  // A null fails a test and its negation alike. Constants are all valid.
  return IsValid(leaf.left, cell) && IsValid(leaf.right, cell) &&
         Passes(leaf, cell) != leaf.negated;
}

LAKESIFT_PORTABLE bool IsTrue(Span<Step> steps, uint64_t cell) {
  uint64_t pending = 0;  // A stack of bits, whose top is the lowest.
  for (uint64_t i = 0; i < steps.size; ++i) {
    const Step step = steps[i];
    if (step.kind == Step::Kind::kAnd) {
      pending = pending >> 1 & (pending | ~uint64_t{1});
    } else if (step.kind == Step::Kind::kOr) {
      pending = pending >> 1 | (pending & 1);
    } else {
      pending = pending << 1 | (IsLeafTrue(step, cell) ? 1 : 0);
    }
  }
  return (pending & 1) != 0;
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const RefineMask& task, Status /*status*/) {
  const uint32_t alive = task.mask[warp.index];
  const bool passes =
      warp.IsIn(alive) && IsTrue(task.steps, task.ranks[warp.index] + warp.RankIn(alive));
  const uint32_t survivors = warp.Ballot(passes);
  warp.Sync();  // All have read the word.
  if (warp.lane == 0) task.mask[warp.index] = survivors;
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const CheckCells& task, Status status) {
  const uint64_t cell = warp.item();
  if (cell * task.cells.width >= task.cells.bytes.size) return;
  if (!IsInRange(task.cells, cell, task.limits, kLess | kEqual))
    status.Report(task.place, task.fault);
}

}  // namespace lakesift::cuda
