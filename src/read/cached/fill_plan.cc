#include "read/cached/fill_plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "column/coding.h"

namespace lakesift {
namespace {

constexpr uint64_t kMostPieceRows = uint64_t{1} << 20;
constexpr uint64_t kMostPieceBytes = uint64_t{16} << 20;
constexpr uint64_t kMostGranuleRows = 8192;
constexpr uint64_t kMostGranuleBytes = uint64_t{1} << 20;
// However well a value is encoded, it is written out before it is packed.
constexpr uint64_t kUnpackedRowBytes = 16;

uint64_t RowsWithin(uint64_t bytes, uint64_t row_bytes, uint64_t most_rows) {
  return std::bit_floor(std::clamp<uint64_t>(bytes / row_bytes, 1, most_rows));
}

}  // namespace

bool HasRoomToFill() {
  const std::shared_ptr<MemoryBudget>& budget = MemoryBudget::Current();
  return !budget || budget->limit() >= kMostGranuleBytes;
}

FillPlan::FillPlan(const DataType& type, uint64_t rows, uint64_t bytes, uint64_t cache_capacity)
    : rows_(rows), row_bytes_(bytes / rows + 1) {
  const std::shared_ptr<MemoryBudget>& budget = MemoryBudget::Current();
  piece_rows_ = std::min(
      RowsWithin(std::min(kMostPieceBytes, cache_capacity / 8), row_bytes_, kMostPieceRows),
      RowsWithin(budget ? budget->limit() / 32 : UINT64_MAX, row_bytes_ + kUnpackedRowBytes,
                 kMostPieceRows));
  // Each piece of a categorical column has all of its dictionary, so there must be few.
  granule_rows_ =
      HasDictionary(type)
          ? piece_rows_
          : std::min(piece_rows_, RowsWithin(kMostGranuleBytes, row_bytes_, kMostGranuleRows));
}

RowRanges FillPlan::Around(const Selection& wanted, const RowRanges& held) const {
  RowRanges granules;
  const auto add_within = [&](RowRange gap) {
    for (RowRange left = wanted.Extent(gap); !left.empty();) {
      const uint64_t begin = left.begin / granule_rows_ * granule_rows_;
      granules.Add(gap.Intersect({begin, begin + granule_rows_}));
      left = wanted.Extent({begin + granule_rows_, left.end});
    }
  };
  uint64_t row = 0;
  for (const RowRange& range : held.ranges())
    add_within({std::exchange(row, range.end), range.begin});
  add_within({row, rows_});
  return granules;
}

RowRanges FillPlan::Within(const RowRanges& rows, uint64_t bytes) const {
  return rows.Prefix(RoundUp(std::min(bytes / row_bytes_, rows_) + 1, granule_rows_));
}

std::vector<RowRange> FillPlan::PiecesOf(const RowRanges& rows) const {
  std::vector<RowRange> pieces;
  for (const RowRange& range : rows.ranges()) {
    // Aligned, so that few batches lie across two.
    for (uint64_t row = range.begin; row < range.end; row = pieces.back().end)
      pieces.push_back({row, std::min<uint64_t>(RoundUp(row + 1, piece_rows_), range.end)});
  }
  return pieces;
}

}  // namespace lakesift
