#include "column/column.h"

#include "column/type_traits.h"

namespace lakesift {
namespace {

Bytes Zeros(size_t size) {
  Buffer zeros(size);
  std::memset(zeros.data(), 0, size);
  return zeros;
}

}  // namespace

Bitmap Column::ValidRows() const {
  if (validity.empty()) return {length, null_count == 0};
  return Bitmap::CopyOf(validity.data(), 0, length);
}

void Column::SetValidity(Bitmap valid) {
  null_count = length - valid.Count();
  validity = null_count == 0 || type.id == TypeId::kNull ? Bytes() : std::move(valid).Freeze();
}

void Column::Truncate(size_t rows) {
  length = rows;
  SetValidity(ValidRows());
  if (type.id != TypeId::kStruct && type.id != TypeId::kSparseUnion) return;
  for (Column& child : children) child.Truncate(rows);
}

size_t Column::ByteSize() const {
  size_t size = validity.size() + values.size() + data.size();
  for (const Column& child : children) size += child.ByteSize();
  return size;
}

size_t Column::DecodedByteSize() const {
  if (dictionary) return length * (dictionary->ByteSize() / dictionary->length);
  size_t size = validity.size() + values.size() + data.size();
  for (const Column& child : children) size += child.DecodedByteSize();
  return size;
}

void Column::LeaveBudget() const {
  for (const Bytes* bytes : {&validity, &values, &data}) bytes->LeaveBudget();
  for (const Column& child : children) child.LeaveBudget();
  if (dictionary) dictionary->LeaveBudget();
}

void RowBatch::Truncate(size_t count) {
  rows = count;
  for (Column& column : columns) {
    if (column.length > count) column.Truncate(count);
  }
}

size_t RowBatch::ByteSize() const {
  size_t size = 0;
  for (const Column& column : columns) size += column.ByteSize();
  return size;
}

Column NullColumn(const DataType& type, size_t length) {
  Column nulls{type, length};
  nulls.SetValidity(Bitmap(length, false));
  const Family family = FamilyOf(type);
  for (const Field& child : type.children) {
    nulls.children.push_back(NullColumn(child.type, family == Family::kList ? 0 : length));
  }
  if (family == Family::kList || IsString(type.id) || IsBinary(type.id)) {
    nulls.values = Zeros(sizeof(int32_t) * (length + 1));
  } else if (family == Family::kUnion) {
    nulls.values = Zeros(length);
  } else {
    nulls.values = Zeros(family == Family::kBool ? CeilDiv(length, 8) : WidthOf(type) * length);
  }
  return nulls;
}

Column BoolColumn(Bitmap values) {
  Column column{{TypeId::kBool}, values.size()};
  column.values = std::move(values).Freeze();
  return column;
}

Column UnionColumn(const DataType& type, Bytes tags, std::vector<Column> members) {
  Column column{type, members[0].length};
  column.SetValidity(Bitmap::Where(
      column.length, [&](size_t row) { return members[tags.data()[row]].IsValid(row); }));
  column.values = std::move(tags);
  column.children = std::move(members);
  return column;
}

int32_t CheckedOffset(uint64_t size) {
  if (size > INT32_MAX) {
    throw BatchTooLarge(ErrorKind::kUnsupported,
                        "one row holds over 2 GiB of text or 2^31 list items in one column");
  }
  return static_cast<int32_t>(size);
}

}  // namespace lakesift
