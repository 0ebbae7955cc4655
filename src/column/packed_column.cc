#include "column/packed_column.h"

#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "column/coding.h"
#include "column/gather.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

bool HasOffsets(const DataType& type) { return IsString(type.id) || IsBinary(type.id); }

// A copy, since a reader's buffers may be parts of much larger ones.
Bytes Own(const Bytes& bytes) { return Bytes::CopyOf(bytes.span()); }

std::shared_ptr<const Column> OwnValuesOf(const Column& flat) {
  return std::make_shared<const Column>(
      Column{flat.type, flat.length, 0, {}, Own(flat.values), Own(flat.data)});
}

// The offsets of `rows`, from zero.
Bytes Rebased(const int32_t* offsets, RowRange rows) {
  Buffer rebased((rows.size() + 1) * sizeof(int32_t));
  std::transform(offsets + rows.begin, offsets + rows.end + 1, rebased.as<int32_t>(),
                 [first = offsets[rows.begin]](int32_t offset) { return offset - first; });
  return rebased;
}

RowRange Spanned(const int32_t* offsets, RowRange rows) {
  return {static_cast<uint64_t>(offsets[rows.begin]), static_cast<uint64_t>(offsets[rows.end])};
}

// A dictionary may leave as a whole, where a bad entry would fail a scan that does not want it.
bool MayLeaveWhole(const Column& entries) {
  if (!IsString(entries.type.id) || IsAscii(entries.data.text())) return true;
  for (size_t i = 0; i < entries.length; ++i) {
    if (!IsUtf8(entries.BytesAt(i))) return false;
  }
  return true;
}

// Codes cost a look-up, so they must save a third of the room.
std::optional<Column> SmallerCoded(const Column& column) {
  if (column.null_count == column.length || column.type.id == TypeId::kBool) return std::nullopt;
  std::optional<Column> coded =
      column.dictionary ? WithoutUnusedEntries(column) : CodedIfSmaller(column);
  const bool pays = coded && coded->dictionary->length <= coded->length / 3 * 2 &&
                    MayLeaveWhole(*coded->dictionary);
  return pays ? coded : std::nullopt;
}

}  // namespace

PackedColumn::PackedColumn(const Column& column, const DataType& stored)
    : shell_{column.type, column.length, column.null_count, Own(column.validity)} {
  if (IsNested(FamilyOf(column.type))) {
    PackNested(column, stored);
  } else {
    PackFlat(column, stored.id == TypeId::kDictionary);
  }
}

void PackedColumn::PackNested(const Column& column, const DataType& stored) {
  form_ = Form::kNested;
  shell_.values = Own(column.values);
  for (size_t i = 0; i < column.children.size(); ++i) {
    children_.emplace_back(
        column.type.id == TypeId::kStruct ? FieldOf(column, {&i, 1}) : column.children[i],
        stored.children[i].type);
  }
}

void PackedColumn::PackFlat(const Column& column, bool is_categorical) {
  if (is_categorical) return column.dictionary ? PackCoded(column) : PackPlain(column);
  if (IsWhole(FamilyOf(column.type)) && column.type.id != TypeId::kBool) {
    if (std::optional<NarrowIntegers> numbers = NarrowIntegers::Of(column)) {
      form_ = Form::kNumbers;
      numbers_ = std::move(*numbers);
      return;
    }
  }
  const std::optional<Column> coded = SmallerCoded(column);
  coded ? PackCoded(*coded) : PackPlain(Decoded(column));
}

void PackedColumn::PackCoded(const Column& coded) {
  form_ = Form::kCoded;
  numbers_ = NarrowIntegers::OfCodes(coded);
  entries_ = OwnValuesOf(*coded.dictionary);
}

void PackedColumn::PackPlain(const Column& flat) {
  entries_ = OwnValuesOf(flat);
  if (FamilyOf(flat.type) != Family::kBytes) return;
  Buffer hashes(flat.length * sizeof(uint16_t));
  for (size_t row = 0; row < flat.length; ++row)
    hashes.as<uint16_t>()[row] = HashOf(flat.BytesAt(row));
  numbers_ = NarrowIntegers::Of({{TypeId::kUInt16}, flat.length, 0, {}, std::move(hashes)})
                 .value_or(NarrowIntegers());
}

uint16_t PackedColumn::HashOf(std::string_view value) {
  return static_cast<uint16_t>(XXH3_64bits(value.data(), value.size()));
}

size_t PackedColumn::Footprint() const {
  size_t bytes = sizeof(*this) + shell_.validity.footprint() + shell_.values.footprint() +
                 numbers_.bytes().footprint() + shell_.type.children.size() * sizeof(Field);
  if (entries_) bytes += sizeof(Column) + entries_->values.footprint() + entries_->data.footprint();
  for (const PackedColumn& child : children_) bytes += child.Footprint();
  return bytes;
}

void PackedColumn::LeaveBudget() const {
  shell_.LeaveBudget();
  numbers_.bytes().LeaveBudget();
  if (entries_) entries_->LeaveBudget();
  for (const PackedColumn& child : children_) child.LeaveBudget();
}

Bitmap PackedColumn::ValidRows(RowRange rows) const {
  if (shell_.validity.empty()) return {rows.size(), !has_nulls()};
  return Bitmap::CopyOf(shell_.validity.data(), rows.begin, rows.size());
}

Column PackedColumn::WithEntries(Column out, Bytes codes) const {
  out.values = std::move(codes);
  out.dictionary = entries_;
  return form_ == Form::kCoded ? std::move(out) : Decoded(out);
}

Column PackedColumn::Slice(RowRange rows, bool may_share) const {
  Column out = Start(rows.size());
  if (has_nulls()) out.SetValidity(ValidRows(rows));
  switch (form_) {
    case Form::kNumbers: out.values = numbers_.Slice(rows, WidthOf(out.type)); return out;
    case Form::kCoded: return WithEntries(std::move(out), numbers_.Slice(rows, sizeof(uint32_t)));
    case Form::kPlain: return SlicePlain(std::move(out), rows, may_share);
    case Form::kNested: break;
  }
  if (FamilyOf(out.type) == Family::kList) {
    out.values = Rebased(shell_.offsets(), rows);
    rows = Spanned(shell_.offsets(), rows);
  } else if (out.type.id == TypeId::kSparseUnion) {
    out.values = Own(shell_.values.Slice(rows.begin, rows.size()));
  }
  for (const PackedColumn& child : children_) out.children.push_back(child.Slice(rows, may_share));
  return out;
}

Column PackedColumn::SlicePlain(Column out, RowRange rows, bool may_share) const {
  const auto part_of = [&](const Bytes& whole, size_t offset, size_t size) {
    const Bytes part = whole.Slice(offset, size);
    return may_share || size >= whole.size() / 4 ? part : Own(part);
  };
  if (out.type.id == TypeId::kBool) {
    out.values = Bitmap::CopyOf(entries_->values.data(), rows.begin, rows.size()).Freeze();
  } else if (HasOffsets(out.type)) {
    const RowRange text = Spanned(entries_->offsets(), rows);
    out.values = Rebased(entries_->offsets(), rows);
    out.data = part_of(entries_->data, text.begin, text.size());
  } else {
    const size_t width = WidthOf(out.type);
    out.values = part_of(entries_->values, rows.begin * width, rows.size() * width);
  }
  return out;
}

Column PackedColumn::Pick(std::span<const uint32_t> rows) const {
  Column out = Start(rows.size());
  if (has_nulls())
    out.SetValidity(Bitmap::Where(rows.size(), [&](size_t i) { return shell_.IsValid(rows[i]); }));
  switch (form_) {
    case Form::kNumbers: out.values = numbers_.Pick(rows, WidthOf(out.type)); return out;
    case Form::kCoded: return WithEntries(std::move(out), numbers_.Pick(rows, sizeof(uint32_t)));
    case Form::kPlain: {
      Buffer codes;
      codes.Append(rows.data(), rows.size_bytes());
      return WithEntries(std::move(out), std::move(codes));
    }
    case Form::kNested: break;
  }
  if (FamilyOf(out.type) == Family::kList) return PickLists(std::move(out), rows);
  if (out.type.id == TypeId::kSparseUnion) {
    Buffer tags(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) tags.data()[i] = shell_.values.data()[rows[i]];
    out.values = std::move(tags);
  }
  for (const PackedColumn& child : children_) out.children.push_back(child.Pick(rows));
  return out;
}

Column PackedColumn::PickLists(Column out, std::span<const uint32_t> rows) const {
  const int32_t* const starts = shell_.offsets();
  Buffer offsets((rows.size() + 1) * sizeof(int32_t));
  auto* const ends = offsets.as<int32_t>();
  ends[0] = 0;
  for (size_t i = 0; i < rows.size(); ++i)
    ends[i + 1] = ends[i] + (starts[rows[i] + 1] - starts[rows[i]]);
  const size_t count = ends[rows.size()];
  Buffer items(count * sizeof(uint32_t));
  for (size_t i = 0; i < rows.size(); ++i)
    std::iota(items.as<int32_t>() + ends[i], items.as<int32_t>() + ends[i + 1], starts[rows[i]]);
  out.values = std::move(offsets);
  out.children.push_back(children_[0].Pick({items.as<uint32_t>(), count}));
  return out;
}

}  // namespace lakesift
