#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "column/narrow_integers.h"

namespace lakesift {

// A column as a cache keeps it: smaller than Arrow, with any row reachable in constant time, and in
// a form that filters can test without unpacking it. Immutable.
class PackedColumn {
 public:
  enum class Form : uint8_t {
    kNumbers,  // `numbers()` are the values.
    kCoded,    // `numbers()` are positions in `entries()`.
    kPlain,    // `entries()` has a value for each row. Of strings, `numbers()` are short hashes.
    kNested,
  };

  // Copies `column`. Where `stored`, its type in the file, is a dictionary, the entries are kept as
  // they are, since their order means something.
  PackedColumn(const Column& column, const DataType& stored);

  Form form() const { return form_; }
  const DataType& type() const { return shell_.type; }
  size_t length() const { return shell_.length; }
  bool has_nulls() const { return shell_.null_count > 0; }
  Bitmap ValidRows(RowRange rows) const;
  const NarrowIntegers& numbers() const { return numbers_; }
  const std::shared_ptr<const Column>& entries() const { return entries_; }
  // Of a struct. It is null wherever the struct is.
  const PackedColumn& field(size_t index) const { return children_[index]; }

  // What `numbers()` has for a plain string.
  static uint16_t HashOf(std::string_view value);

  // All the memory that it takes up.
  size_t Footprint() const;
  void LeaveBudget() const;

  // With `may_share`, the result may keep far more than its own rows alive.
  Column Slice(RowRange rows, bool may_share) const;
  // Requires `rows` to ascend.
  Column Pick(std::span<const uint32_t> rows) const;

 private:
  void PackNested(const Column& column, const DataType& stored);
  void PackFlat(const Column& column, bool is_categorical);
  void PackCoded(const Column& coded);
  void PackPlain(const Column& flat);
  // The result of a read, but for its values.
  Column Start(size_t length) const { return {shell_.type, length}; }
  Column WithEntries(Column out, Bytes codes) const;
  Column SlicePlain(Column out, RowRange rows, bool may_share) const;
  Column PickLists(Column out, std::span<const uint32_t> rows) const;

  Form form_ = Form::kPlain;
  Column shell_;  // The type and the validity; and a list's offsets, or a union's tags.
  NarrowIntegers numbers_;
  std::shared_ptr<const Column> entries_;
  std::vector<PackedColumn> children_;
};

}  // namespace lakesift
