#include "table/field_ids.h"

#include <charconv>

#include <fmt/core.h>

namespace lakesift {
namespace {

std::optional<IdConflict> FindInside(const DataType& stored, const DataType& wanted) {
  const bool is_map = stored.id == TypeId::kMap && wanted.id == TypeId::kMap;
  const std::vector<Field>& stored_parts = (is_map ? stored.children[0].type : stored).children;
  const std::vector<Field>& wanted_parts = (is_map ? wanted.children[0].type : wanted).children;
  FieldMatcher parts(stored_parts, wanted_parts);
  std::optional<IdConflict> worst;
  for (size_t i = 0; i < wanted_parts.size() && (!worst || worst->is_mere_rename); ++i) {
    // All but the fields of a struct match by position.
    std::optional<IdConflict> found;
    if (wanted.id == TypeId::kStruct) {
      found = FindIdConflict(parts, {&i, 1});
    } else if (i < stored_parts.size()) {
      found = FindInside(stored_parts[i].type, wanted_parts[i].type);
    }
    if (found) worst = std::move(found);
  }
  return worst;
}

}  // namespace

std::optional<IdConflict> FindIdConflict(FieldMatcher& fields, std::span<const size_t> path) {
  const std::span<const Field> stored = fields.stored();
  const Field& field = fields.wanted()[path[0]];
  if (!field.id && field.type.children.empty()) return std::nullopt;
  const std::optional<size_t> by_id = fields.Find(path[0]);
  const std::optional<size_t> by_name = fields.FindByName(path[0]);
  if (by_id == by_name) {
    if (!by_id) return std::nullopt;
    return path.size() > 1 ? FindIdConflict(fields.Inside(path[0], *by_id), path.subspan(1))
                           : FindInside(stored[*by_id].type, field.type);
  }
  const int32_t id = field.id.value_or(0);
  if (by_id) {
    return IdConflict{
        fmt::format("field id {} is '{}' here, but '{}'", id, stored[*by_id].name, field.name),
        !by_name};
  }
  return IdConflict{fmt::format("'{}' has field id {} here, but {}", field.name,
                                stored[by_name.value_or(0)].id.value_or(0), id)};
}

std::optional<int32_t> IdOf(const Field& stored) {
  for (const auto& [name, text] : stored.metadata) {
    int32_t id = 0;
    if (name == "iceberg.id" &&
        std::from_chars(text.data(), text.data() + text.size(), id).ec == std::errc())
      return id;
  }
  return stored.id;
}

void ForgetIds(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.id.reset();
    ForgetIds(field.type.children);
  }
}

}  // namespace lakesift
