#include "cuda/column_writer.h"

#include "column/calendar.h"
#include "column/type_traits.h"
#include "cuda/program.h"

namespace lakesift::cuda {

uint32_t OffsetWidth(const DataType& type) {
  return type.id == TypeId::kLargeString || type.id == TypeId::kLargeBinary ? 8 : 4;
}

ColumnWriter::ColumnWriter(Queue& queue, Decoded column, const Field& field, std::string place)
    : queue_(queue),
      column_(std::move(column)),
      field_(field),
      place_(std::move(place)),
      place_number_(queue.AddPlace([place = place_] { return place; })) {
  const Cells& cells = column_.cells;
  if (IsDecimal(field.type.id)) {
    const WholeRange range = RangeOf(field.type);
    CheckRange(range.least, range.most, Fault::kPrecision);
  } else if (FamilyOf(field.type) == Family::kTime) {
    CheckRange(0, kNanosPerDay / NanosPerTick(field.type) - 1, Fault::kTimeOfDay);
  } else if (cells.kind == CellKind::kString) {
    starts_ = queue.Allocate((cells.bytes.size / cells.width + 1) * sizeof(uint64_t));
    queue.LaunchLanes(MeasureStrings{cells, starts()}, starts().size);
    queue.ExclusiveSum(starts());
  }
}

void ColumnWriter::CheckRange(const Int256& least, const Int256& most, Fault fault) {
  const std::vector<Scalar> limits = {least, most};
  const Cells& cells = column_.cells;
  queue_.LaunchLanes(
      CheckCells{cells, SendConstants(queue_, field_.type, limits), place_number_, fault},
      cells.bytes.size / cells.width);
}

uint64_t ColumnWriter::row_bytes() const {
  return starts().size > 0 ? OffsetWidth(field_.type) : column_.cells.width;
}

void ColumnWriter::Measure(const std::vector<uint64_t>& edges) {
  if (starts().size == 0) return;
  const Span<uint64_t> positions = queue_.Send(edges);
  queue_.LaunchLanes(PickValues{starts(), positions}, positions.size);
  text_edges_ = queue_.Download(positions.As<uint8_t>());
}

Allocation ColumnWriter::Pack(ByteSpan bytes, Span<uint32_t> zeros) {
  Allocation bits = AllocateBits(queue_, bytes.size);
  queue_.LaunchLanes(PackBits{bytes, bits.bytes.As<uint32_t>(), zeros}, bytes.size);
  return bits;
}

void ColumnWriter::WriteText(ColumnOnDevice& out, uint64_t first, uint64_t text_size) {
  const uint32_t offset_width = OffsetWidth(field_.type);
  out.values = queue_.Allocate((out.length + 1) * offset_width);
  out.data = queue_.Allocate(text_size);
  Cells strings = column_.cells;
  strings.bytes = strings.bytes.Slice(first * strings.width, out.length * strings.width);
  strings.valid = {};
  queue_.LaunchLanes(
      WriteStrings{strings, starts().Slice(first, out.length + 1), out.values.bytes, out.data.bytes,
                   offset_width, place_number_, IsString(field_.type.id)},
      out.length);
}

void ColumnWriter::Write(const std::vector<uint64_t>& edges) {
  const Cells& cells = column_.cells;
  const size_t count = edges.size() - 1;
  const Span<uint32_t> nulls = queue_.Scratch<uint32_t>(cells.valid.size > 0 ? count : 0);
  queue_.Fill(nulls.As<uint8_t>(), 0);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t first = edges[i];
    const uint64_t rows = edges[i + 1] - first;
    ColumnOnDevice& out = batches_.emplace_back(ColumnOnDevice{field_.type, rows});
    if (nulls.size > 0) out.validity = Pack(cells.valid.Slice(first, rows), nulls.Slice(i, 1));
    if (cells.kind == CellKind::kString) {
      WriteText(out, first, text_edges_.As<uint64_t>()[i + 1] - text_edges_.As<uint64_t>()[i]);
    } else if (field_.type.id == TypeId::kBool) {
      out.values = Pack(cells.bytes.Slice(first, rows), {});
    } else {
      out.values = column_.values.Slice(first * cells.width, rows * cells.width);
    }
  }
  null_counts_ = queue_.Download(nulls.As<uint8_t>());
}

std::vector<ColumnOnDevice> ColumnWriter::Finish() && {
  const std::span<const uint32_t> nulls = null_counts_.As<uint32_t>();
  for (size_t i = 0; i < nulls.size(); ++i) {
    batches_[i].null_count = nulls[i];
    if (nulls[i] == 0) {
      batches_[i].validity = {};
    } else if (!field_.nullable) {
      FailBadData("{}: '{}' holds a null, but the schema says that it has none", place_,
                  field_.name);
    }
  }
  return std::move(batches_);
}

}  // namespace lakesift::cuda
