#pragma once

#include "cuda/kernels/bytes.h"
#include "cuda/kernels/status.h"

// Snappy and LZ4. Both are a run of pieces, and only parsing those has to go in order.
namespace lakesift::cuda {

struct Piece {
  uint32_t size = 0;
  uint32_t from = 0;  // A literal's position in the input, or how far back a match lies.
  bool is_literal = true;
};

class SnappyPieces {
 public:
  LAKESIFT_PORTABLE SnappyPieces(ByteSpan input, uint64_t output_size) : in_(input) {
    if (in_.Varint() != output_size) in_.Fail();
  }

  LAKESIFT_PORTABLE bool failed() const { return in_.failed(); }
  LAKESIFT_PORTABLE bool done() const { return in_.left() == 0; }

  LAKESIFT_PORTABLE Piece Next() {
    const uint32_t tag = in_.Number(1);
    const uint32_t high = tag >> 2;
    switch (tag & 3) {
      case 0: {
        const uint64_t size = uint64_t{high < 60 ? high : in_.Number(high - 59)} + 1;
        return {static_cast<uint32_t>(size), in_.Skip(size), true};
      }
      case 1: return {(high & 7) + 4, (high >> 3) << 8 | in_.Number(1), false};
      case 2: return {high + 1, in_.Number(2), false};
      default: return {high + 1, in_.Number(4), false};
    }
  }

 private:
  ByteCursor in_;
};

// Literals and matches take turns, and one token holds the start of both their sizes.
class Lz4Pieces {
 public:
  LAKESIFT_PORTABLE explicit Lz4Pieces(ByteSpan input) : in_(input) {}

  LAKESIFT_PORTABLE bool failed() const { return in_.failed(); }
  LAKESIFT_PORTABLE bool done() const { return in_.left() == 0; }

  LAKESIFT_PORTABLE Piece Next() {
    constexpr uint32_t kShortestMatch = 4;
    match_is_next_ = !match_is_next_;
    if (match_is_next_) {
      token_ = in_.Number(1);
      const uint32_t size = SizeFrom(token_ >> 4);
      return {size, in_.Skip(size), true};
    }
    const uint32_t distance = in_.Number(2);
    return {SizeFrom(token_ & 15) + kShortestMatch, distance, false};
  }

 private:
  // Stops short of overflowing, at a size that no page has.
  LAKESIFT_PORTABLE uint32_t SizeFrom(uint32_t size) {
    for (bool goes_on = size == 15; goes_on && size <= INT32_MAX;) {
      const uint32_t more = in_.Number(1);
      size += more;
      goes_on = more == 255;
    }
    return size;
  }

  ByteCursor in_;
  uint32_t token_ = 0;
  bool match_is_next_ = false;
};

// Writes the piece of each lane at its `target`. All output before `settled` has been written.
LAKESIFT_PORTABLE void WritePieces(const Warp& warp, const CompressedPage& page, Piece piece,
                                   uint32_t target, uint32_t settled) {
  // Short pieces that need none of the others go first, all at once.
  const bool goes_alone =
      piece.size <= 16 && (piece.is_literal || target - piece.from + piece.size <= settled);
  if (goes_alone) {
    const ByteSpan source = piece.is_literal ? page.input : page.output;
    const uint32_t first = piece.is_literal ? piece.from : target - piece.from;
    const uint32_t head_size = Least(piece.size, 8U);
    const uint64_t head = LoadLittle(source, first, head_size);
    const uint64_t tail = LoadLittle(source, first + 8, piece.size - head_size);
    StoreLittle(page.output, target, head_size, head);
    StoreLittle(page.output, target + 8, piece.size - head_size, tail);
  }
  const uint32_t literals = warp.Ballot(piece.is_literal);
  for (uint32_t waiting = warp.Ballot(!goes_alone); waiting != 0; waiting &= waiting - 1) {
    const uint32_t owner = FirstBit(waiting);
    const uint32_t size = warp.From(owner, piece.size);
    const uint32_t from = warp.From(owner, piece.from);
    const uint32_t at = warp.From(owner, target);
    warp.Sync();
    CopyTogether(warp,
                 (literals >> owner & 1) != 0 ? page.input.Slice(from, size)
                                              : page.output.Slice(at - from, from),
                 page.output.Slice(at, size));
  }
  warp.Sync();
}

// Every lane parses every piece, so that all take the same branches, and keeps one in 32.
template <typename Pieces>
LAKESIFT_PORTABLE bool Expand(const Warp& warp, const CompressedPage& page, Pieces pieces) {
  const auto size = static_cast<uint32_t>(page.output.size);
  uint32_t produced = 0;
  while (!pieces.done()) {
    const uint32_t settled = produced;
    Piece kept;
    uint32_t target = 0;
    for (uint32_t turn = 0; turn < kLanes && !pieces.done(); ++turn) {
      const Piece piece = pieces.Next();
      const bool has_source = piece.is_literal || (piece.from > 0 && piece.from <= produced);
      if (pieces.failed() || !has_source || piece.size > size - produced) return false;
      if (turn == warp.lane) {
        kept = piece;
        target = produced;
      }
      produced += piece.size;
    }
    WritePieces(warp, page, kept, target, settled);
  }
  return !pieces.failed() && produced == size;
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const DecompressPages& task, Status status) {
  const CompressedPage page = task.pages[warp.index];
  const bool is_sound = page.is_snappy
                            ? Expand(warp, page, SnappyPieces(page.input, page.output.size))
                            : Expand(warp, page, Lz4Pieces(page.input));
  if (!is_sound) status.Report(page.place, page.is_snappy ? Fault::kSnappy : Fault::kLz4);
}

}  // namespace lakesift::cuda
