#pragma once

#include <variant>

#include "cuda/kernels/span.h"

// What the host asks of the device: a struct for each kernel, which says what one warp does.
namespace lakesift::cuda {

// What a kernel can find wrong with a file.
enum class Fault : uint8_t {
  kNone,
  kSnappy,
  kLz4,
  kLevels,
  kLevelTooHigh,
  kValuesEnd,
  kRuns,
  kUnknownCode,
  kDelta,
  kSplit,
  kWideDecimal,
  kInt96,
  kUtf8,
  kPrecision,
  kTimeOfDay,
};

// A stream's status is this, or the least of (place << 8 | fault) that has been reported. The host
// gives out the places. After a fault, later kernels do nothing, as their input may be unwritten.
inline constexpr uint64_t kNoFault = UINT64_MAX;

enum class CellKind : uint8_t {
  kSigned,
  kUnsigned,  // Booleans too, in one byte.
  kFloat,
  kFixedBytes,
  kString,  // The address and the size of bytes that stay in their page, 8 bytes each.
};

// Decoded values, all of one width and aligned to it, up to 8. Those of null rows are zero.
struct Cells {
  ByteSpan bytes{};
  ByteSpan valid{};  // A byte a cell; or empty, and then all are valid.
  uint32_t width = 1;
  CellKind kind = CellKind::kUnsigned;
};

// A bit for each row. Those past the last row are clear.
using MaskSpan = Span<uint32_t>;

struct CompressedPage {
  ByteSpan input;
  ByteSpan output;  // Both are under 2 GiB.
  uint32_t place;
  bool is_snappy;  // Or else one raw LZ4 block.
};

// A warp to a page.
struct DecompressPages {
  Span<CompressedPage> pages;
};

enum class ValueLayout : uint8_t {
  kPlain,
  kPlainBits,
  kPlainStrings,
  kRunsOfBits,
  kCodes,
  kDelta,
  kSplit,
};

// How a stored value becomes a cell.
enum class Conversion : uint8_t { kCopy, kInteger, kBigEndian, kInt96, kString };

struct ValueType {
  uint32_t stored_width = 0;
  uint32_t cell_width = 1;
  uint32_t nanos_per_tick = 1;  // Of an INT96.
  Conversion conversion = Conversion::kCopy;
};

// A data page outside any list, or a dictionary.
struct EncodedPage {
  ByteSpan levels{};  // Of version 2.
  ByteSpan body{};
  ByteSpan dictionary{};  // Its cells.
  ByteSpan cells{};       // For the wanted rows.
  ByteSpan valid{};       // Likewise; empty if `max_level` is 0.
  ValueType type{};
  uint32_t first_row = 0;  // In the mask, which is not read if all rows are wanted.
  uint32_t rows = 0;
  uint32_t wanted = 0;
  uint32_t dictionary_entries = 0;
  uint32_t place = 0;
  uint8_t max_level = 0;
  bool body_has_levels = false;
  ValueLayout layout = ValueLayout::kPlain;
};

// A warp to a page. It writes the cells of the rows in `mask`, side by side.
struct DecodePages {
  Span<EncodedPage> pages;
  MaskSpan mask;
};

// How two values compare, as bits so that they form sets. A NaN gives none of them.
enum Order : uint8_t { kUnordered = 0, kLess = 1, kEqual = 2, kGreater = 4 };

// One step of a predicate in postfix order. Constants are in `right`.
struct Step {
  enum class Kind : uint8_t {
    kTrue,
    kFalse,
    kAnd,
    kOr,
    kIsNull,
    kIsNan,
    kRange,   // At least the first constant; and in one of `orders` to the second, if there is one.
    kMember,  // Equal to one of the constants, which ascend.
    kPieces,  // The two or more constants in turn, with anything between them.
    kCompare,  // In one of `orders` to the same row of `right`.
  };

  Kind kind = Kind::kTrue;
  bool negated = false;
  uint8_t orders = 0;
  Cells left{};
  Cells right{};
};

inline constexpr uint32_t kMostPendingSteps = 64;

// A lane to a row. Clears the rows of `mask` where the predicate is not true; the steps' columns
// have a cell for each row that was set.
struct RefineMask {
  Span<Step> steps;
  MaskSpan mask;
  Span<uint64_t> ranks;  // For each word, the set bits before it.
};

// A lane to a word. Clears the bits past `rows`, and counts the rest; `counts` has one item more.
struct CountMask {
  MaskSpan mask;
  uint64_t rows;
  Span<uint64_t> counts;
};

// A lane to an item of `rows`, which it replaces with the number of set bits before that row.
struct RankRows {
  MaskSpan mask;
  Span<uint64_t> ranks;
  Span<uint64_t> rows;
};

// A lane to a word of `part`, which it takes from `whole`, from `first_row` on.
struct SliceMask {
  MaskSpan whole;
  uint64_t first_row;
  MaskSpan part;
};

// The reverse, into bits that are clear. Other streams may write next to them.
struct MergeMask {
  MaskSpan part;
  uint64_t first_row;
  MaskSpan whole;
};

// A lane to a cell, which must lie from the first to the second of `limits`.
struct CheckCells {
  Cells cells;
  Cells limits;
  uint32_t place;
  Fault fault;
};

// A lane to a string. `sizes` has one item more.
struct MeasureStrings {
  Cells strings;
  Span<uint64_t> sizes;
};

// One lane. Cuts `rows` into batches of one row, or of at most `limit` bytes with under 2 GiB of
// text. It writes the end of each, and then `rows` into what is left of `ends`.
struct CutBatches {
  Span<Span<uint64_t>> starts;  // For each column of strings, the bytes before each row.
  uint64_t fixed_row_bytes;
  uint64_t limit;
  uint64_t rows;
  Span<uint64_t> ends;
};

// A lane to an item of `positions`, which it replaces with that item of `values`.
struct PickValues {
  Span<uint64_t> values;
  Span<uint64_t> positions;
};

// A lane to a byte, which becomes a bit. It adds the number of zeros to `zeros`, unless that is
// empty.
struct PackBits {
  ByteSpan bytes;
  MaskSpan bits;
  Span<uint32_t> zeros;
};

// The reverse.
struct UnpackBits {
  ByteSpan bits;
  ByteSpan bytes;
};

// A warp to 32 strings, which it writes in Arrow's layout.
struct WriteStrings {
  Cells strings;
  Span<uint64_t> starts;  // One more than there are strings. The first need not be 0.
  ByteSpan offsets;
  ByteSpan text;
  uint32_t offset_width;
  uint32_t place;
  bool check_utf8;
};

// A lane to an offset of `width` bytes, which it copies with `shift` added.
struct ShiftOffsets {
  ByteSpan from;
  ByteSpan to;
  uint64_t shift;
  uint32_t width;
};

// A warp to a source, which it copies to `target` at its position.
struct GatherBytes {
  Span<ByteSpan> sources;
  Span<uint64_t> positions;
  ByteSpan target;
};

using Task = std::variant<DecompressPages, DecodePages, RefineMask, CountMask, RankRows, SliceMask,
                          MergeMask, CheckCells, MeasureStrings, CutBatches, PickValues, PackBits,
                          UnpackBits, WriteStrings, ShiftOffsets, GatherBytes>;

}  // namespace lakesift::cuda
