#pragma once

#include "cuda/kernels/bytes.h"
#include "cuda/kernels/status.h"

// Snappy and LZ4. Both are a run of pieces, which a warp writes 32 at a time.
namespace lakesift::cuda {

struct Piece {
  uint32_t size = 0;
  uint32_t from = 0;  // A literal's position in the input, or how far back a match lies.
  bool is_literal = true;
};

// Takes one element. The piece means nothing if `in` fails.
LAKESIFT_PORTABLE Piece TakeSnappyPiece(ByteCursor& in) {
  const uint32_t tag = in.Number(1);
  const uint32_t kind = tag & 3;
  const uint32_t high = tag >> 2;
  // One read for every kind, since lanes hold different ones.
  const uint32_t extra = in.Number(kind == 0 ? (high < 60 ? 0 : high - 59) : kind == 3 ? 4 : kind);
  if (kind == 1) return {(high & 7) + 4, (high >> 3) << 8 | extra, false};
  if (kind > 1) return {high + 1, extra, false};
  const uint64_t size = uint64_t{high < 60 ? high : extra} + 1;
  return {static_cast<uint32_t>(size), in.Skip(size), true};
}

// Steps over the next 32 elements, and gives each lane the start of one, or the input's end.
//
// Each lane supposes that an element starts at its byte of a window, and notes where the next
// would. Those jumps are doubled until every lane has followed as many as lie before its own
// element.
LAKESIFT_PORTABLE uint32_t FindSnappyElements(const Warp& warp, ByteSpan input,
                                              uint32_t& position) {
  const auto end = static_cast<uint32_t>(input.size);
  uint32_t start = end;
  for (uint32_t found = 0; found < kLanes && position < end;) {
    ByteCursor supposed(input);
    supposed.Skip(position + warp.lane);
    TakeSnappyPiece(supposed);
    const uint32_t after = supposed.failed() ? end : supposed.position();

    uint32_t jump = Least(after - position, kLanes);
    uint32_t at = 0;
    LAKESIFT_UNROLL
    for (uint32_t steps = 1; steps < kLanes; steps *= 2) {
      const uint32_t reached = warp.From(at, jump);
      const uint32_t doubled = warp.From(jump, jump);
      if (((warp.lane - found) & steps) != 0 && at < kLanes) at = reached;
      if (jump < kLanes) jump = doubled;
    }
    const bool is_found = warp.lane >= found && at < kLanes && position + at < end;
    if (is_found) start = position + at;
    found += CountBits(warp.Ballot(is_found));
    position = warp.From(warp.From(found - 1, at), after);
  }
  return start;
}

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

// Writes the lanes' pieces after the `produced` bytes so far, unless one of them is damaged.
LAKESIFT_PORTABLE bool AppendPieces(const Warp& warp, const CompressedPage& page, Piece piece,
                                    bool is_damaged, uint32_t& produced) {
  const uint64_t after = produced + warp.SumUpTo(piece.size);
  const uint64_t target = after - piece.size;
  const bool has_source = piece.is_literal || (piece.from > 0 && piece.from <= target);
  if (warp.Any(is_damaged || !has_source || after > page.output.size)) return false;
  WritePieces(warp, page, piece, static_cast<uint32_t>(target), produced);
  produced = warp.From(kLanes - 1, static_cast<uint32_t>(after));
  return true;
}

LAKESIFT_PORTABLE bool ExpandSnappy(const Warp& warp, const CompressedPage& page) {
  ByteCursor head(page.input);
  if (head.Varint() != page.output.size || head.failed()) return false;
  uint32_t produced = 0;
  for (uint32_t position = head.position(); position < page.input.size;) {
    ByteCursor in(page.input);
    in.Skip(FindSnappyElements(warp, page.input, position));
    const Piece piece = in.left() > 0 ? TakeSnappyPiece(in) : Piece();
    if (!AppendPieces(warp, page, piece, in.failed(), produced)) return false;
  }
  return produced == page.output.size;
}

// A size may take any number of bytes, so every lane parses every piece, and keeps one in 32.
LAKESIFT_PORTABLE bool ExpandLz4(const Warp& warp, const CompressedPage& page) {
  uint32_t produced = 0;
  for (Lz4Pieces pieces(page.input); !pieces.done();) {
    Piece kept;
    for (uint32_t turn = 0; turn < kLanes && !pieces.done() && !pieces.failed(); ++turn) {
      const Piece piece = pieces.Next();
      if (turn == warp.lane) kept = piece;
    }
    if (!AppendPieces(warp, page, kept, pieces.failed(), produced)) return false;
  }
  return produced == page.output.size;
}

LAKESIFT_PORTABLE void Run(const Warp& warp, const DecompressPages& task, Status status) {
  const CompressedPage page = task.pages[warp.index];
  const bool is_sound = page.is_snappy ? ExpandSnappy(warp, page) : ExpandLz4(warp, page);
  if (!is_sound) status.Report(page.place, page.is_snappy ? Fault::kSnappy : Fault::kLz4);
}

}  // namespace lakesift::cuda
