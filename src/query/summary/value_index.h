#pragma once

#include <span>

#include "column/column.h"
#include "column/hash_index.h"

namespace lakesift {

// Numbers the distinct values of a flat type from 1, in the order that they come. Null is 0. All
// NaNs are one value, and so are the zeros. A dictionary's entries are each looked up once.
class ValueIndex {
 public:
  explicit ValueIndex(DataType type);

  // One more than the highest id.
  size_t size() const { return 1 + words_.size() + bytes_.size(); }
  bool has_seen_null() const { return has_seen_null_; }
  size_t ByteSize() const { return words_.ByteSize() + bytes_.ByteSize(); }

  // Writes an id for each row.
  void Number(const Column& values, uint32_t* ids);
  Column ValuesOf(std::span<const uint32_t> ids) const;

 private:
  // These two require a column without nulls.
  void NumberCodes(const Column& coded, uint32_t* ids);
  void NumberFlat(const Column& flat, uint32_t* ids);

  DataType type_;
  bool has_words_;  // Or else bytes.
  bool has_seen_null_ = false;
  WordIndex words_;
  BytesIndex bytes_;
  std::shared_ptr<const Column> dictionary_;
  Buffer ids_of_entries_;  // kNoId where no row has had the entry.
};

}  // namespace lakesift
