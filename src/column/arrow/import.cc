#include "column/arrow/import.h"

#include <algorithm>

#include "column/interval.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

// Positions in an array. A negative one stands for a null.
using Positions = std::vector<int64_t>;
constexpr int64_t kNull = -1;

const uint8_t* BufferOf(const ArrowArray& array, int64_t index) {
  if (index >= array.n_buffers) FailBadData("an Arrow array lacks a buffer that its type needs");
  return static_cast<const uint8_t*>(array.buffers[index]);
}

const ArrowArray& ChildOf(const ArrowArray& array, size_t index) {
  if (static_cast<int64_t>(index) >= array.n_children)
    FailBadData("an Arrow array lacks a child that its type needs");
  return *array.children[index];
}

// Little-endian, and never negative.
int64_t NumberAt(const uint8_t* numbers, size_t width, int64_t index) {
  if (width == 4) return Load<uint32_t>(numbers + 4 * index);
  if (width == 8) return Load<int64_t>(numbers + 8 * index);
  return width == 1 ? numbers[index] : Load<uint16_t>(numbers + 2 * index);
}

// Turns positions among the array's rows into positions in its buffers, and those of nulls to
// kNull.
void Resolve(const ArrowArray& array, Positions& positions) {
  const uint8_t* validity = array.null_count != 0 ? BufferOf(array, 0) : nullptr;
  for (int64_t& position : positions) {
    if (position == kNull) continue;
    if (position < 0 || position >= array.length)
      FailBadData("an Arrow array has an offset or an index that is out of range");
    position += array.offset;
    if (validity != nullptr && !GetBit(validity, position)) position = kNull;
  }
}

// The length of each value gives its end.
template <typename AppendValue>
Bytes Offsets(const Positions& positions, const AppendValue& append_value) {
  Buffer ends((positions.size() + 1) * sizeof(int32_t));
  auto* end = ends.as<int32_t>();
  *end = 0;
  for (const int64_t position : positions) {
    end[1] = CheckedOffset(*end + (position == kNull ? 0 : append_value(position)));
    ++end;
  }
  return ends;
}

std::span<const uint8_t> StringAt(const ArrowArray& array, TypeId id, int64_t position) {
  if (id == TypeId::kStringView || id == TypeId::kBinaryView) {
    const uint8_t* view = BufferOf(array, 1) + 16 * position;
    const size_t size = Load<uint32_t>(view);
    return {
        size <= 12 ? view + 4 : BufferOf(array, 2 + NumberAt(view, 4, 2)) + NumberAt(view, 4, 3),
        size};
  }
  const size_t width = id == TypeId::kString || id == TypeId::kBinary ? 4 : 8;
  const uint8_t* offsets = BufferOf(array, 1);
  return {BufferOf(array, 2) + NumberAt(offsets, width, position),
          BufferOf(array, 2) + NumberAt(offsets, width, position + 1)};
}

RowRange ItemsAt(const ArrowArray& array, const DataType& type, int64_t position) {
  if (type.id == TypeId::kFixedList)
    return {static_cast<uint64_t>(position * type.size),
            static_cast<uint64_t>((position + 1) * type.size)};
  const size_t width = type.id == TypeId::kLargeList || type.id == TypeId::kLargeListView ? 8 : 4;
  const uint64_t first = NumberAt(BufferOf(array, 1), width, position);
  const bool is_view = type.id == TypeId::kListView || type.id == TypeId::kLargeListView;
  return {first, is_view ? first + NumberAt(BufferOf(array, 2), width, position)
                         : NumberAt(BufferOf(array, 1), width, position + 1)};
}

Column Import(const ArrowArray& array, const DataType& type, Positions positions) {
  if (type.id == TypeId::kNull) return NullColumn(type, positions.size());
  if (type.id == TypeId::kSparseUnion)
    Fail(ErrorKind::kUnsupported, "{} cannot be read from an Arrow stream", type.ToString());
  Resolve(array, positions);
  if (type.id == TypeId::kDictionary) {
    if (array.dictionary == nullptr) FailBadData("an Arrow array lacks its dictionary");
    for (int64_t& position : positions)
      position = position == kNull
                     ? kNull
                     : NumberAt(BufferOf(array, 1), TraitsOf(type.index).width, position);
    return Import(*array.dictionary, type.children[0].type, std::move(positions));
  }

  Bitmap valid = Bitmap::Where(positions.size(), [&](size_t i) { return positions[i] != kNull; });
  if (type.id == TypeId::kInterval) {
    return IntervalColumn(std::move(valid), [&](size_t i) {
      return Load<IntervalValue>(BufferOf(array, 1) + positions[i] * sizeof(IntervalValue));
    });
  }
  Column column{PlainType(type), positions.size()};
  column.SetValidity(std::move(valid));
  if (type.id == TypeId::kStruct) {
    for (size_t i = 0; i < type.children.size(); ++i)
      column.children.push_back(Import(ChildOf(array, i), type.children[i].type, positions));
  } else if (FamilyOf(type) == Family::kList) {
    Positions items;
    column.values = Offsets(positions, [&](int64_t position) {
      const RowRange range = ItemsAt(array, type, position);
      CheckedOffset(items.size() + std::min<uint64_t>(range.size(), UINT32_MAX));
      for (uint64_t item = range.begin; item < range.end; ++item)
        items.push_back(static_cast<int64_t>(item));
      return range.size();
    });
    column.children.push_back(Import(ChildOf(array, 0), type.children[0].type, std::move(items)));
  } else if (IsString(type.id) || IsBinary(type.id)) {
    Buffer data;
    column.values = Offsets(positions, [&](int64_t position) {
      const std::span<const uint8_t> value = StringAt(array, type.id, position);
      data.Append(value.data(), CheckedOffset(value.size()));
      return value.size();
    });
    column.data = std::move(data);
  } else if (type.id == TypeId::kBool) {
    column.values = Bitmap::Where(column.length, [&, bits = BufferOf(array, 1)](size_t i) {
                      return positions[i] != kNull && GetBit(bits, positions[i]);
                    }).Freeze();
  } else {
    Buffer values(column.length * WidthOf(type));
    if (column.null_count > 0) std::memset(values.data(), 0, values.size());
    WithWidth(WidthOf(type),
              [&positions, source = BufferOf(array, 1), target = values.data()](auto width) {
                for (size_t i = 0; i < positions.size(); ++i) {
                  if (positions[i] != kNull)
                    std::memcpy(target + i * width, source + positions[i] * width, width);
                }
              });
    column.values = std::move(values);
  }
  return column;
}

// Numbers or strings that follow each other and have no nulls are copied in one piece.
std::optional<Column> ImportRun(const ArrowArray& array, const DataType& type, RowRange rows) {
  const bool has_offsets = type.id == TypeId::kString || type.id == TypeId::kBinary;
  const bool has_width = type.id >= TypeId::kInt8 && type.id <= TypeId::kDuration;
  if ((!has_offsets && !has_width) || array.null_count != 0 || rows.empty() ||
      rows.end > static_cast<uint64_t>(array.length))
    return std::nullopt;
  const auto first = static_cast<int64_t>(rows.begin) + array.offset;
  Column column{PlainType(type), rows.size()};
  Buffer bytes;
  if (has_width) {
    bytes.Append(BufferOf(array, 1) + first * WidthOf(type), rows.size() * WidthOf(type));
    column.values = std::move(bytes);
    return column;
  }
  Buffer ends((rows.size() + 1) * sizeof(int32_t));
  std::memcpy(ends.data(), BufferOf(array, 1) + first * sizeof(int32_t), ends.size());
  const std::span offsets(ends.as<int32_t>(), rows.size() + 1);
  const int32_t start = offsets[0];
  if (start < 0 || !std::ranges::is_sorted(offsets))
    FailBadData("an Arrow array has an offset or an index that is out of range");
  for (int32_t& offset : offsets) offset -= start;
  if (offsets.back() > 0) bytes.Append(BufferOf(array, 2) + start, offsets.back());
  column.values = std::move(ends);
  column.data = std::move(bytes);
  return column;
}

}  // namespace

Column ImportColumn(const ArrowArray& batch, const DataType& type, std::span<const size_t> path,
                    const Selection& rows) {
  if (const RowRange run = rows.window(); path.size() == 1 && rows.all() && batch.null_count == 0) {
    const auto shift = static_cast<uint64_t>(batch.offset);
    if (auto column = ImportRun(ChildOf(batch, path[0]), type.children[path[0]].type,
                                {run.begin + shift, run.end + shift}))
      return std::move(*column);
  }
  Positions positions;
  positions.reserve(rows.count());
  rows.ForEachOffset([&](size_t offset) {
    positions.push_back(static_cast<int64_t>(rows.window().begin + offset));
  });
  const ArrowArray* array = &batch;
  const DataType* field_type = &type;
  for (const size_t field : path) {
    Resolve(*array, positions);
    array = &ChildOf(*array, field);
    field_type = &field_type->children[field].type;
  }
  return Import(*array, *field_type, std::move(positions));
}

}  // namespace lakesift
