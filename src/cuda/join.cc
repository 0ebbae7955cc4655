#include "cuda/join.h"

#include <algorithm>

#include "column/arrow/export.h"
#include "column/arrow/import.h"
#include "column/gather.h"
#include "column/layout.h"
#include "column/type_traits.h"
#include "cuda/column_writer.h"

namespace lakesift::cuda {
namespace {

using Joinable = std::span<const ColumnOnDevice* const>;

[[noreturn]] void FailTooLarge() {
  Fail(ErrorKind::kUnsupported,
       "the rows do not fit the 32-bit offsets or the codes of one array; take them batch by "
       "batch, or ask for large strings");
}

// A part without the buffer has all its bits set.
Allocation JoinBits(Queue& queue, Joinable parts, Allocation ColumnOnDevice::*buffer,
                    uint64_t rows) {
  const Allocation bytes = queue.Allocate(rows);
  ByteSpan rest = bytes.bytes;
  for (const ColumnOnDevice* part : parts) {
    const ByteSpan bits = (part->*buffer).bytes;
    const ByteSpan target = rest.Slice(0, part->length);
    bits.size == 0 ? queue.Fill(target, 1)
                   : queue.LaunchLanes(UnpackBits{bits, target}, target.size);
    rest = rest.From(part->length);
  }
  Allocation joined = AllocateBits(queue, rows);
  queue.LaunchLanes(PackBits{bytes.bytes, joined.bytes.As<uint32_t>(), {}}, rows);
  return joined;
}

Allocation JoinBytes(Queue& queue, const std::vector<ByteSpan>& parts) {
  uint64_t size = 0;
  for (const ByteSpan part : parts) size += part.size;
  Allocation joined = queue.Allocate(size);
  ByteSpan rest = joined.bytes;
  for (const ByteSpan part : parts) {
    queue.Copy(part, rest.Slice(0, part.size));
    rest = rest.From(part.size);
  }
  return joined;
}

Allocation JoinOffsets(Queue& queue, Joinable parts, uint64_t rows) {
  const uint32_t width = OffsetWidth(parts[0]->type);
  Allocation joined = queue.Allocate((rows + 1) * width);
  ByteSpan rest = joined.bytes;
  uint64_t text = 0;
  for (const ColumnOnDevice* part : parts) {
    const uint64_t count = part->length + 1;
    queue.LaunchLanes(ShiftOffsets{part->values.bytes, rest.Slice(0, count * width), text, width},
                      count);
    rest = rest.From(part->length * width);
    text += part->data.bytes.size;
  }
  if (width == 4 && text > INT32_MAX) FailTooLarge();
  return joined;
}

// For flat columns, and those that all have the same dictionary.
ColumnOnDevice JoinOnDevice(Queue& queue, Joinable parts, uint64_t rows) {
  const DataType& type = parts[0]->type;
  ColumnOnDevice out{.type = type, .length = rows, .dictionary = parts[0]->dictionary};
  for (const ColumnOnDevice* part : parts) out.null_count += part->null_count;
  if (out.null_count > 0) out.validity = JoinBits(queue, parts, &ColumnOnDevice::validity, rows);
  std::vector<ByteSpan> bytes;
  if (type.id == TypeId::kBool) {
    out.values = JoinBits(queue, parts, &ColumnOnDevice::values, rows);
  } else if (IsString(type.id) || IsBinary(type.id)) {
    out.values = JoinOffsets(queue, parts, rows);
    for (const ColumnOnDevice* part : parts) bytes.push_back(part->data.bytes);
    out.data = JoinBytes(queue, bytes);
  } else {
    const size_t width = out.dictionary ? TraitsOf(type.index).width : WidthOf(type);
    for (const ColumnOnDevice* part : parts)
      bytes.push_back(part->values.bytes.Slice(0, part->length * width));
    out.values = JoinBytes(queue, bytes);
  }
  return out;
}

bool HaveOneDictionary(Queue& queue, Joinable parts) {
  const Column first = Download(queue, *parts[0]->dictionary);
  return std::all_of(parts.begin() + 1, parts.end(), [&](const ColumnOnDevice* part) {
    const Column other = Download(queue, *part->dictionary);
    return other.length == first.length && other.values.text() == first.values.text() &&
           other.data.text() == first.data.text();
  });
}

bool HasOrderedDictionary(const DataType& type) {
  return (type.id == TypeId::kDictionary && type.ordered) ||
         std::any_of(type.children.begin(), type.children.end(),
                     [](const Field& child) { return HasOrderedDictionary(child.type); });
}

Column InPlainLayout(const Column& column, const Field& field) {
  ArrowOwner<ArrowArray> array;
  ExportBatch({column.length, {column}}, array.get());
  const size_t first = 0;
  return ImportColumn(*array, {.id = TypeId::kStruct, .children = {field}}, {&first, 1},
                      Selection({0, column.length}));
}

ColumnOnDevice JoinOnHost(Queue& queue, Joinable parts, const Field& field) try {
  const DataType plain = PlainType(field.type);
  if (parts.empty()) return Upload(queue, WithLayout(NullColumn(plain, 0), field));
  if (HasOrderedDictionary(field.type)) {
    Fail(ErrorKind::kUnsupported,
         "joining its batches would lose the order of their dictionaries; take them one by one");
  }
  std::vector<Column> columns;
  std::vector<RowRef> rows;
  for (const ColumnOnDevice* part : parts) {
    for (uint32_t row = 0; row < part->length; ++row)
      rows.push_back({static_cast<uint32_t>(columns.size()), row});
    columns.push_back(InPlainLayout(Download(queue, *part), field));
  }
  std::vector<const Column*> sources;
  for (const Column& column : columns) sources.push_back(&column);
  return Upload(queue, WithLayout(Gather(plain, sources, rows), field));
} catch (const BatchTooLarge&) {
  FailTooLarge();
}

bool IsJoinedOnDevice(Queue& queue, Joinable parts) {
  if (parts.empty()) return false;
  const DataType& type = parts[0]->type;
  if (type.id == TypeId::kDictionary) return HaveOneDictionary(queue, parts);
  return type.children.empty() && type.id != TypeId::kNull && type.id != TypeId::kStringView &&
         type.id != TypeId::kBinaryView;
}

}  // namespace

BatchOnDevice JoinBatches(const std::shared_ptr<Context>& context,
                          const std::shared_ptr<const Schema>& schema,
                          std::span<const BatchOnDevice* const> batches) {
  Queue queue(context);
  BatchOnDevice joined{context, schema};
  for (const BatchOnDevice* batch : batches) joined.rows += batch->rows;
  for (size_t i = 0; i < schema->fields.size(); ++i) {
    const Field& field = schema->fields[i];
    std::vector<const ColumnOnDevice*> parts;
    for (const BatchOnDevice* batch : batches) parts.push_back(&batch->columns[i]);
    joined.columns.push_back(WithPlace([&] { return "column " + field.name; },
                                       [&] {
                                         return IsJoinedOnDevice(queue, parts)
                                                    ? JoinOnDevice(queue, parts, joined.rows)
                                                    : JoinOnHost(queue, parts, field);
                                       }));
  }
  queue.Wait();
  return joined;
}

}  // namespace lakesift::cuda
