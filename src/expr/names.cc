#include "expr/names.h"
#include "column/annotations.h"

#include <algorithm>

#include "base/fail.h"
#include "base/terminal_text.h"
#include "base/text.h"

namespace lakesift {
namespace {

std::string AsPart(const std::string& name) {
  return std::all_of(name.begin(), name.end(), IsNameCharacter) ? name : Quote(name, '"');
}

// The dotted name of a struct's field, at any depth.
std::optional<std::string> FindInStructs(std::span<const Field> fields, std::string_view name) {
  for (const Field& field : fields) {
    if (field.type.id != TypeId::kStruct) continue;
    const std::span<const Field> children = field.type.children;
    const std::vector<size_t> matches = FieldIndex(children).Named(name);
    if (const auto rest =
            matches.empty() ? FindInStructs(children, name) : AsPart(children[matches[0]].name))
      return AsPart(field.name) + "." + *rest;
  }
  return std::nullopt;
}

// `advice` is for a name that looks like no slip.
std::string Suggestion(std::span<const Field> fields, std::string_view name,
                       const std::string& advice = "") {
  if (const auto dotted = FindInStructs(fields, name))
    return fmt::format("did you mean '{}'?", *dotted);
  if (const size_t comma = name.find(',');
      comma != std::string_view::npos && !FieldIndex(fields).Named(name.substr(0, comma)).empty())
    return "give several columns as a list";
  const Field* nearest = nullptr;
  size_t least = name.size() / 3 + 2;
  for (const Field& field : fields) {
    const size_t distance = EditDistance(field.name, name);
    if (distance < least && distance < field.name.size()) {
      least = distance;
      nearest = &field;
    }
  }
  if (nearest != nullptr && (least == 1 || advice.empty()))
    return fmt::format("did you mean '{}'?", nearest->name);
  if (nearest != nullptr) return fmt::format("the nearest is '{}'; {}", nearest->name, advice);
  constexpr size_t kMostShown = 12;
  std::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  return (names.empty() ? "there are none"
                        : "the choices are " + Listed(std::move(names), kMostShown)) +
         (advice.empty() ? "" : "; " + advice);
}

std::vector<std::string> SplitDottedName(std::string_view name) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (size_t i = 0; i < name.size(); ++i) {
    if (quoted && name.substr(i, 2) == "\"\"") {
      parts.back() += name[i++];
    } else if (name[i] == '"') {
      quoted = !quoted;
    } else if (name[i] == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += name[i];
    }
  }
  return parts;
}

}  // namespace

size_t ColumnSlots::Add(FieldPath path) {
  if (const auto known = slots_.find(path); known != slots_.end()) return known->second;
  Field field = FieldAt(fields_, path);
  for (FieldPath above(path.begin(), path.end() - 1); !above.empty(); above.pop_back()) {
    const Field& parent = FieldAt(fields_, above);
    field.name.insert(0, parent.name + ".");
    field.nullable |= parent.nullable;
  }
  slots_.emplace(path, columns_.size());
  columns_.push_back({std::move(path), std::move(field)});
  return columns_.size() - 1;
}

size_t ColumnSlots::Add(std::span<const std::string> name_parts) {
  const auto column = FindColumn(name_parts[0]);
  if (!column) {
    // A column may have dots in its own name.
    if (const auto dotted = FindColumn(Join(name_parts, "."))) return Add(FieldPath{*dotted});
    Fail(ErrorKind::kInvalidArgument, "there is no column '{}'; {}", name_parts[0],
         Suggestion(listed(), name_parts[0], advice_ ? advice_(name_parts[0]) : ""));
  }
  FieldPath path = {*column};
  for (const std::string& name : name_parts.subspan(1)) {
    const Field& parent = FieldAt(fields_, path);
    if (parent.type.id != TypeId::kStruct) {
      Fail(ErrorKind::kInvalidArgument, "'{}' has no field '{}': it is {}, not a struct",
           parent.name, name, parent.type.ToString());
    }
    const auto child = FindAmong(parent.type.children, name);
    if (!child)
      Fail(ErrorKind::kInvalidArgument, "'{}' has no field '{}'; {}", parent.name, name,
           Suggestion(parent.type.children, name));
    path.push_back(*child);
  }
  return Add(std::move(path));
}

size_t ColumnSlots::AddWithin(const FieldPath& variant, VariantPath within, DataType type,
                              bool rounds) {
  std::string name;
  for (FieldPath above = variant; !above.empty(); above.pop_back())
    name.insert(0, (above.size() > 1 ? "." : "") + AsPart(FieldAt(fields_, above).name));
  for (const VariantStep& step : within) {
    const auto* key = std::get_if<std::string>(&step);
    name += key != nullptr ? "." + AsPart(*key) : fmt::format("[{}]", std::get<int64_t>(step));
  }
  const auto [slot, is_new] = slots_within_.try_emplace(
      fmt::format("{} {} {}", name, type.ToString(), rounds), columns_.size());
  if (is_new) columns_.push_back({variant, {name, std::move(type)}, std::move(within), rounds});
  return slot->second;
}

std::optional<FieldPath> ColumnSlots::FindVariant(std::span<const std::string> name_parts) {
  FieldPath path;
  std::span<const Field> siblings = fields_;
  for (const std::string& name : name_parts) {
    const std::optional<size_t> match = FindAmong(siblings, name);
    if (!match) break;
    path.push_back(*match);
    if (IsVariant(siblings[*match])) return path;
    if (siblings[*match].type.id != TypeId::kStruct) break;
    siblings = siblings[*match].type.children;
  }
  return std::nullopt;
}

size_t ColumnSlots::AddByText(std::string_view name) {
  if (const auto column = FindColumn(name)) return Add(FieldPath{*column});
  return Add(SplitDottedName(name));
}

std::optional<size_t> ColumnSlots::FindAmong(std::span<const Field> siblings,
                                             std::string_view name) {
  const std::vector<size_t> matches =
      indexes_.try_emplace(siblings.data(), siblings).first->second.Named(name);
  if (matches.size() > 1) {
    Fail(ErrorKind::kInvalidArgument,
         "the name '{}' could mean '{}' or '{}'; write it in its exact case", name,
         siblings[matches[0]].name, siblings[matches[1]].name);
  }
  return matches.empty() ? std::nullopt : std::optional(matches[0]);
}

const Field& FieldAt(std::span<const Field> fields, const FieldPath& path) {
  const Field* field = &fields[path[0]];
  for (size_t depth = 1; depth < path.size(); ++depth) field = &field->type.children[path[depth]];
  return *field;
}

}  // namespace lakesift
