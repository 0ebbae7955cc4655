#pragma once

#include <algorithm>
#include <span>

#include "base/fail.h"
#include "expr/syntax.h"
#include "format/json_tree.h"

// Schemas and filters as a serialised split stores them. Reading checks all that later code relies
// on, and throws an invalid-argument Error.

namespace lakesift {

JsonTree ToJson(const Schema& schema);
Schema SchemaFromJson(const JsonTree& json);

JsonTree ToJson(const Syntax& filter);
SyntaxPtr FilterFromJson(const JsonTree& json);

template <typename Range, typename Convert>
JsonTree ArrayOf(const Range& range, const Convert& convert) {
  JsonTree::Items items;
  for (const auto& item : range) items.emplace_back(convert(item));
  return JsonTree::Array(std::move(items));
}

template <typename Range>
JsonTree ArrayOf(const Range& range) {
  return ArrayOf(range, [](const typename Range::value_type& item) { return item; });
}

std::vector<std::string> TextsOf(const JsonTree& array);

JsonTree OrNull(const auto& optional) { return optional ? JsonTree(*optional) : JsonTree(); }

inline std::optional<uint64_t> CountOrNothing(const JsonTree& json) {
  return json.is_null() ? std::nullopt : std::optional(json.count());
}

// Enumerations are stored by name. `names` are in the order of the values.
template <typename Enum>
Enum EnumNamed(const JsonTree& name, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), name.text());
  if (found == names.end()) Fail(ErrorKind::kInvalidArgument, "'{}' is not known", name.text());
  return static_cast<Enum>(found - names.begin());
}

}  // namespace lakesift
