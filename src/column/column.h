#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/fail.h"
#include "column/bitmap.h"
#include "lakesift/types.h"

namespace lakesift {

// Immutable values in Arrow's layout. Copies share their buffers.
//
// Inside the engine every column has a plain type (PlainType), and any flat column may be *coded*:
// `dictionary` is set, and `values` holds a uint32 index into it for every row, null rows too.
// A null list is always empty, and the fields of a null struct are null or hold anything valid.
// A union is null where its chosen member is; Arrow gets no validity for it.
struct Column {
  DataType type{};
  size_t length = 0;
  size_t null_count = 0;
  Bytes validity{};  // Empty when no row is null, and for the null type.
  Bytes values{};    // Fixed-width values, bits, offsets, views, codes or a union's tags.
  Bytes data{};      // The bytes of strings; the sizes of list views.
  std::vector<Column> children{};
  std::shared_ptr<const Column> dictionary{};  // Flat, not empty, and without nulls.

  bool IsValid(size_t row) const {
    return null_count == 0 || (!validity.empty() && GetBit(validity.data(), row));
  }
  Bitmap ValidRows() const;
  void SetValidity(Bitmap valid);

  const int32_t* offsets() const { return values.as<int32_t>(); }
  const uint32_t* codes() const { return values.as<uint32_t>(); }

  // A string, binary or fixed binary value. Requires a plain column that is not coded.
  std::string_view BytesAt(size_t row) const {
    if (type.id == TypeId::kFixedBinary)
      return {values.as<char>() + row * type.size, static_cast<size_t>(type.size)};
    return {data.as<char>() + offsets()[row],
            static_cast<size_t>(offsets()[row + 1] - offsets()[row])};
  }

  // Keeps the first `rows` rows, in any layout, without copying.
  void Truncate(size_t rows);

  // The bytes of all buffers, a dictionary's aside.
  size_t ByteSize() const;
  // The same, once coded values have been written out; an estimate.
  size_t DecodedByteSize() const;
  // Takes every buffer out of the memory budget.
  void LeaveBudget() const;
};

// Columns of equal length. There may be none.
struct RowBatch {
  size_t rows = 0;
  std::vector<Column> columns{};

  // Keeps the first `count` rows.
  void Truncate(size_t count);

  size_t ByteSize() const;
};

// `length` nulls of a plain type.
Column NullColumn(const DataType& type, size_t length);

Column BoolColumn(Bitmap values);

// `tags` has a byte for each row, which chooses one of `members`. They all have every row.
Column UnionColumn(const DataType& type, Bytes tags, std::vector<Column> members);

// Returns `size` as an offset, or throws BatchTooLarge.
int32_t CheckedOffset(uint64_t size);

}  // namespace lakesift
