#pragma once

#include <algorithm>
#include <span>

#include "base/fail.h"
#include "column/text/schema_json.h"
#include "expr/syntax/syntax.h"

// Filters as a serialised split stores them. Reading checks all that later code relies
// on, and throws an invalid-argument Error.

namespace lakesift {

JsonTree ToJson(const Syntax& filter);
SyntaxPtr FilterFromJson(const JsonTree& json);

// Enumerations are stored by name. `names` are in the order of the values.
template <typename Enum>
Enum EnumNamed(const JsonTree& name, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), name.text());
  if (found == names.end()) Fail(ErrorKind::kInvalidArgument, "'{}' is not known", name.text());
  return static_cast<Enum>(found - names.begin());
}

}  // namespace lakesift
