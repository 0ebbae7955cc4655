#pragma once

#include <vector>

#include "format/flat_table.h"

namespace lakesift::arrow {

// A field as a record batch lays it out.
struct StoredField {
  ArrowTypeTag tag{};
  DataType type{};                         // Of its values, were they not in a dictionary.
  size_t width = 0;                        // Of a value, an offset or a view.
  bool is_dense = false;                   // Unions.
  std::string type_codes{};                // Unions: that of each member.
  std::optional<int64_t> dictionary_id{};  // With one, a batch has only codes, of type `index`.
  TypeId index = TypeId::kInt32;
  std::vector<StoredField> children{};
};

struct FileSchema {
  Schema schema;
  std::vector<StoredField> stored;
};

// `size` is that of the bytes that the table is in.
FileSchema ParseSchema(const FlatTable& schema, size_t size);

}  // namespace lakesift::arrow
