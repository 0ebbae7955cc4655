#include "column/packed_rows.h"

#include <algorithm>

#include "column/gather.h"

namespace lakesift {
namespace {

Column ReadPiece(const PackedRows::Piece& piece, const RowList& wanted, bool may_share) {
  const uint64_t first = piece.rows.begin;
  const RowRange shared = piece.rows.Intersect(wanted.selection().window());
  if (wanted.selection().all())
    return piece.values->Slice({shared.begin - first, shared.end - first}, may_share);
  const std::span<const uint32_t> all = wanted.offsets();
  const std::span<const uint32_t> inside(
      std::ranges::lower_bound(all, shared.begin - wanted.origin()),
      std::ranges::lower_bound(all, shared.end - wanted.origin()));
  if (wanted.origin() == first) return piece.values->Pick(inside);
  std::vector<uint32_t> rows(inside.size());
  std::ranges::transform(inside, rows.begin(), [shift = wanted.origin() - first](uint32_t offset) {
    return static_cast<uint32_t>(offset + shift);
  });
  return piece.values->Pick(rows);
}

}  // namespace

// Most pieces start at row 0, and can then take the list as it is.
RowList::RowList(const Selection& rows)
    : rows_(rows), origin_(rows.window().end <= UINT32_MAX ? 0 : rows.window().begin) {
  if (rows.all()) return;
  auto* next = offsets_.Extend<uint32_t>(rows.count());
  rows.ForEachOffset([&next, first = rows.window().begin - origin_](size_t offset) {
    *next++ = static_cast<uint32_t>(first + offset);
  });
}

void PackedRows::Add(Piece piece) {
  count_ += piece.rows.size();
  footprint_ += sizeof(Piece) + piece.values->Footprint();
  const auto after = std::ranges::partition_point(
      pieces_, [&](const Piece& other) { return other.rows.begin < piece.rows.begin; });
  pieces_.insert(after, std::move(piece));
}

std::span<const PackedRows::Piece> PackedRows::Overlapping(RowRange rows) const {
  const auto first = std::ranges::partition_point(
      pieces_, [&](const Piece& piece) { return piece.rows.end <= rows.begin; });
  return {first, std::partition_point(first, pieces_.end(), [&](const Piece& piece) {
            return piece.rows.begin < rows.end;
          })};
}

RowRanges PackedRows::Held() const {
  RowRanges held;
  for (const Piece& piece : pieces_) held.Add(piece.rows);
  return held;
}

PackedRows PackedRows::FieldAt(std::span<const size_t> path) const {
  PackedRows fields;
  for (const Piece& piece : pieces_) {
    const PackedColumn* field = piece.values.get();
    for (const size_t index : path) field = &field->field(index);
    fields.Add({piece.rows, {piece.values, field}});
  }
  return fields;
}

Column PackedRows::Read(const RowList& wanted, bool may_share) const {
  const std::span<const Piece> pieces = Overlapping(wanted.selection().window());
  if (pieces.size() == 1) return ReadPiece(pieces[0], wanted, may_share);
  std::vector<Column> parts;
  for (const Piece& piece : pieces) {
    if (!wanted.selection().Extent(piece.rows).empty())
      parts.push_back(ReadPiece(piece, wanted, may_share));
  }
  return Concatenated(parts);
}

}  // namespace lakesift
