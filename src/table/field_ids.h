#pragma once

#include "expr/names.h"

// A table format keeps a field's id when it is renamed. Other writers only number the fields of
// each file in order, and then the same id says nothing. The files do not show which it is.

namespace lakesift {

struct IdConflict {
  std::string description;
  bool is_mere_rename = false;  // The file has nothing of the wanted name.
};

// Where matching by id and by name would find different stored fields for the wanted one at `path`,
// or for one beneath it.
std::optional<IdConflict> FindIdConflict(FieldMatcher& fields, std::span<const size_t> path);

// The id that a table format gave a stored field. ORC and Avro have it as an attribute.
std::optional<int32_t> IdOf(const Field& stored);

// At any depth, so that only names match.
void ForgetIds(std::vector<Field>& fields);

}  // namespace lakesift
