#pragma once

#include "source/database/relation.h"

namespace lakesift::database::postgres {

struct StoredType {
  std::string name;  // As it was declared.
  std::string base;  // Beneath domains and arrays, such as "int4". Empty unless it is built in.
  int64_t typmod = -1;
  int64_t dimensions = 0;
  bool is_composite = false;
  bool equates_bytes = true;  // Else its collation may take different texts for equal.
  bool is_never_null = false;
};

constexpr int64_t NumericTypmod(int64_t precision, int64_t scale) {
  return (precision << 16 | scale) + 4;
}

// Only a server in UTF-8 orders text as lakesift does, and can take any constant.
SqlColumn ColumnOf(const std::string& name, const StoredType& type, bool is_utf8);

// As Relation::ReadAs.
std::optional<SqlColumn> ReadAs(const SqlColumn& column, const DataType& type);

// As Relation::Constant.
std::optional<std::string> AddConstant(const Column& value, Select& select);

}  // namespace lakesift::database::postgres
