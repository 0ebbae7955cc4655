#pragma once

#include "base/lead.h"
#include "column/column.h"

namespace lakesift::paimon {

// The primary keys of some records, as bytes whose plain order is that of the keys.
class Keys {
 public:
  // Requires flat columns that are not coded. Throws for a null.
  explicit Keys(std::span<const Column> columns);

  size_t size() const { return encoded_.length; }
  // The bytes are padded.
  std::string_view operator[](size_t row) const { return encoded_.BytesAt(row); }
  // Of every key, or 0 if they vary.
  size_t width() const { return encoded_.type.size; }

  // Whether each is greater than the one before.
  bool Ascend() const;
  // The first row from `begin` on whose key is not less than `key`; or greater, with `past_equal`.
  size_t Find(std::string_view key, size_t begin, bool past_equal) const;

 private:
  Column encoded_;
};

// Negative, zero or positive, for two flat values of one type. Null is least and NaN greatest.
int CompareValues(const Column& a, size_t a_row, const Column& b, size_t b_row);

}  // namespace lakesift::paimon
