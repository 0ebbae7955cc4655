#include "cuda/device_column.h"

#include "column/arrow/node.h"
#include "column/type_traits.h"

namespace lakesift::cuda {
namespace {

Allocation UploadBytes(Queue& queue, const Bytes& bytes) {
  // Consumers read bitmaps in whole words.
  const Allocation room = queue.Allocate(RoundUp(bytes.size(), 8));
  queue.Upload(bytes.data(), room.bytes.Slice(0, bytes.size()));
  return room.Slice(0, bytes.size());
}

// Text stops at its last offset, which joining relies on.
Bytes UsedData(const Column& column) {
  const TypeId id = column.type.id;
  if (id == TypeId::kString || id == TypeId::kBinary)
    return column.data.Slice(0, column.offsets()[column.length]);
  if (id == TypeId::kLargeString || id == TypeId::kLargeBinary)
    return column.data.Slice(0, column.values.as<int64_t>()[column.length]);
  return column.data;
}

struct ExportedArray : ArrowNode<ArrowArray> {
  explicit ExportedArray(Context& device) : context(device.Handle()) {}
  ~ExportedArray() { context->Release(std::move(owners), bytes); }

  std::shared_ptr<Context> context;
  Context::Owners owners;
  uint64_t bytes = 0;
  std::vector<const void*> buffers;
};

// The same buffers as column/arrow/export.cc lists. Parquet has no unions.
void ListBuffers(Context& context, const ColumnOnDevice& column, ExportedArray& array) {
  const auto add = [&](const Allocation& buffer) {
    if (buffer.bytes.size > 0) array.owners.push_back(buffer.owner);
    array.bytes += buffer.bytes.size;
    array.buffers.push_back(buffer.bytes.size > 0 ? context.driver().Exported(buffer.bytes.address)
                                                  : nullptr);
  };
  const TypeId id = column.type.id;
  if (id == TypeId::kNull) return;
  add(column.validity);
  if (id == TypeId::kStruct || id == TypeId::kFixedList) return;
  add(column.values);
  if (IsString(id) || IsBinary(id) || id == TypeId::kListView || id == TypeId::kLargeListView)
    add(column.data);
  if (id == TypeId::kStringView || id == TypeId::kBinaryView) {
    // Pinned, so that a consumer can read it from either side.
    const std::shared_ptr<uint8_t> data_size = context.Pin(sizeof(uint64_t));
    Store(data_size.get(), column.data.bytes.size);
    array.owners.push_back(data_size);
    array.buffers.push_back(data_size.get());
  }
}

void ExportArray(Context& context, const ColumnOnDevice& column, ArrowArray* out) {
  auto array = std::make_unique<ExportedArray>(context);
  ListBuffers(context, column, *array);
  array->MakeChildren(column.children.size());
  for (size_t i = 0; i < column.children.size(); ++i)
    ExportArray(context, column.children[i], &array->children[i]);
  if (column.dictionary) ExportArray(context, *column.dictionary, &array->dictionary);
  *out = {};
  out->length = static_cast<int64_t>(column.length);
  out->null_count = static_cast<int64_t>(column.null_count);
  out->n_buffers = static_cast<int64_t>(array->buffers.size());
  out->buffers = array->buffers.data();
  HandOver(std::move(array), out);
}

}  // namespace

Allocation AllocateBits(Queue& queue, uint64_t rows) {
  return queue.Allocate(CeilDiv(rows, 32) * sizeof(uint32_t));
}

ColumnOnDevice Upload(Queue& queue, const Column& column) {
  ColumnOnDevice out{column.type, column.length, column.null_count};
  if (column.null_count > 0) out.validity = UploadBytes(queue, column.validity);
  out.values = UploadBytes(queue, column.values);
  out.data = UploadBytes(queue, UsedData(column));
  for (const Column& child : column.children) out.children.push_back(Upload(queue, child));
  if (column.dictionary)
    out.dictionary = std::make_shared<const ColumnOnDevice>(Upload(queue, *column.dictionary));
  return out;
}

Column Download(Queue& queue, const ColumnOnDevice& column) {
  const Staged validity = queue.Download(column.validity.bytes);
  const Staged values = queue.Download(column.values.bytes);
  const Staged data = queue.Download(column.data.bytes);
  queue.Wait();
  Column out{column.type,
             column.length,
             column.null_count,
             Bytes::CopyOf(validity.As()),
             Bytes::CopyOf(values.As()),
             Bytes::CopyOf(data.As())};
  for (const ColumnOnDevice& child : column.children)
    out.children.push_back(Download(queue, child));
  if (column.dictionary)
    out.dictionary = std::make_shared<const Column>(Download(queue, *column.dictionary));
  return out;
}

void Export(Context& context, const ColumnOnDevice& column, ArrowDeviceArray* out) {
  // There is no event to wait for, as the column is finished.
  *out = {.device_id = context.driver().arrow_device_id(),
          .device_type = context.driver().arrow_device_type()};
  ExportArray(context, column, &out->array);
}

}  // namespace lakesift::cuda
