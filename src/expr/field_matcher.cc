#include "expr/field_matcher.h"

#include <algorithm>

#include "base/text.h"

namespace lakesift {

bool FieldIndex::IsHashed() {
  constexpr size_t kFew = 16;
  if (fields_.size() < kFew || ++lookups_ < kFew) return false;
  for (size_t i = 0; lookups_ == kFew && i < fields_.size(); ++i) {
    by_lower_name_[AsciiLowered(fields_[i].name)].push_back(i);
    if (const auto id = fields_[i].id; id && !by_id_.emplace(*id, i).second) by_id_[*id].reset();
  }
  return true;
}

std::vector<size_t> FieldIndex::Named(std::string_view name) {
  std::vector<size_t> matches;
  if (IsHashed()) {
    if (const auto found = by_lower_name_.find(AsciiLowered(name)); found != by_lower_name_.end())
      matches = found->second;
  } else {
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (EqualsIgnoringCase(fields_[i].name, name)) matches.push_back(i);
    }
  }
  for (const size_t match : matches) {
    if (fields_[match].name == name) return {match};
  }
  return matches;
}

std::optional<size_t> FieldIndex::WithId(std::optional<int32_t> id) {
  if (!id) return std::nullopt;
  if (IsHashed()) {
    const auto found = by_id_.find(*id);
    return found == by_id_.end() ? std::nullopt : found->second;
  }
  if (std::ranges::count(fields_, id, &Field::id) != 1) return std::nullopt;
  return std::ranges::find(fields_, id, &Field::id) - fields_.begin();
}

std::optional<size_t> FieldMatcher::Find(size_t index) {
  const Field& field = wanted()[index];
  if (index < stored().size() && stored()[index].name == field.name &&
      stored()[index].id == field.id)
    return index;
  if (!wanted_.WithId(field.id)) return FindByName(index);
  if (const std::optional<size_t> match = stored_.WithId(field.id)) return match;
  const std::optional<size_t> match = FindByName(index);
  // The same name under another id is a different column, such as one dropped and added again.
  return match && stored_.WithId(stored()[*match].id) ? std::nullopt : match;
}

std::optional<size_t> FieldMatcher::FindByName(size_t index) {
  const Field& field = wanted()[index];
  if (index < stored().size() && stored()[index].name == field.name) return index;
  const std::vector<size_t> matches = stored_.Named(field.name);
  if (matches.size() != 1) return std::nullopt;
  const Field& match = stored()[matches[0]];
  const bool is_anothers =
      match.name != field.name && wanted_.Named(match.name) != std::vector{index};
  return is_anothers ? std::nullopt : std::optional(matches[0]);
}

FieldMatcher& FieldMatcher::Inside(size_t index, size_t match) {
  std::unique_ptr<FieldMatcher>& inside = inside_[index];
  if (!inside) {
    inside = std::make_unique<FieldMatcher>(stored()[match].type.children,
                                            wanted()[index].type.children);
  }
  return *inside;
}

}  // namespace lakesift
