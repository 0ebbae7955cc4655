#include "column/dense_values.h"

#include "column/type_traits.h"

namespace lakesift {
namespace {

// Both spread from the back, so that no value is overwritten before it has moved.

void SpreadFixed(Buffer& buffer, size_t width, size_t count, const Bitmap& valid) {
  buffer.Resize(valid.size() * width);
  WithWidth(width, [&valid, count, values = buffer.data()](auto size) {
    size_t left = count;
    for (size_t w = WordsFor(valid.size()); w-- > 0;) {
      const size_t rows = std::min<size_t>(64, valid.size() - w * 64);
      uint64_t word = valid.words()[w];
      uint8_t* const target = values + w * 64 * size;
      if (left == w * 64 + rows) return;
      if (word == ~uint64_t{0}) {
        left -= 64;
        std::memmove(target, values + left * size, 64 * size);
        continue;
      }
      uint64_t nulls = ~word & LowBits(rows);
      // Values that have yet to move lie in the way only near the front.
      const bool clear_first = left <= w * 64;
      if (clear_first) std::memset(target, 0, rows * size);
      while (word != 0) {
        const size_t row = std::bit_width(word) - 1;
        word ^= uint64_t{1} << row;
        std::memmove(target + row * size, values + --left * size, size);
      }
      if (!clear_first)
        ForEachSetBit(&nulls, rows, [&](size_t row) { std::memset(target + row * size, 0, size); });
    }
  });
}

void SpreadOffsets(Buffer& buffer, size_t count, const Bitmap& valid) {
  buffer.Resize((valid.size() + 1) * sizeof(int32_t));
  auto* ends = buffer.as<int32_t>();
  const uint8_t* bits = valid.bytes();
  for (size_t row = valid.size(); row > count; --row) {
    ends[row] = ends[count];
    count -= static_cast<size_t>(GetBit(bits, row - 1));
  }
}

}  // namespace

DenseValues::DenseValues(Form form, size_t width) : form(form), width(width) {
  if (form == Form::kOffsets) *ExtendOffsets(1) = 0;
}

DenseValues DenseValues::For(const DataType& type) {
  if (type.id == TypeId::kBool) return {Form::kBits, 0};
  if (IsString(type.id) || IsBinary(type.id)) return {Form::kOffsets, 0};
  return {Form::kFixed, WidthOf(type)};
}

void DenseValues::Append(const Column& column) {
  if (form == Form::kBits) {
    bits.Append(column.values.data(), 0, column.length);
  } else if (form == Form::kFixed) {
    values.Append(column.values.data(), column.length * width);
  } else {
    const int32_t size = column.offsets()[column.length];
    const int32_t base = CheckedOffset(data.size() + size) - size;
    int32_t* ends = ExtendOffsets(column.length);
    for (size_t i = 0; i < column.length; ++i) ends[i] = base + column.offsets()[i + 1];
    data.Append(column.data.data(), size);
  }
  count += column.length;
}

Column DenseValues::Finish(const DataType& type, Bitmap* valid) && {
  Column column{type, valid != nullptr ? valid->size() : count};
  if (column.length > count) {
    if (form == Form::kFixed) SpreadFixed(values, width, count, *valid);
    if (form == Form::kOffsets) SpreadOffsets(values, count, *valid);
    if (form == Form::kBits) {
      Bitmap spread = valid->Clone();
      spread.Refine(0, bits);
      bits = std::move(spread);
    }
    column.SetValidity(std::move(*valid));
  }
  column.values = form == Form::kBits ? std::move(bits).Freeze() : Bytes(std::move(values));
  column.data = std::move(data);
  return column;
}

}  // namespace lakesift
