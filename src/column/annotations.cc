#include "column/annotations.h"

#include <fmt/format.h>

#include <algorithm>

#include "column/text/json_tree.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "column/variant.h"

namespace lakesift {
namespace {

constexpr const char* kStoredAs = "lakesift:stored";
constexpr const char* kVariant = "lakesift:variant";
constexpr const char* kInterval = "lakesift:interval";

// Wide enough for the values that were too large to be shredded.
std::string SqlNameOf(const DataType& type) {
  if (IsInteger(type.id)) return "BIGINT";
  if (IsDecimal(type.id)) return fmt::format("DECIMAL(38, {})", std::clamp(type.scale, 0, 38));
  if (type.id == TypeId::kTimestamp && type.unit == TimeUnit::kNano) return "TIMESTAMP_NS";
  if (type.id == TypeId::kTimestamp) return type.timezone.empty() ? "TIMESTAMP" : "TIMESTAMPTZ";
  switch (FamilyOf(type)) {
    case Family::kBool: return "BOOLEAN";
    case Family::kFloat: return "DOUBLE";
    case Family::kInstant: return "DATE";
    case Family::kTime: return "TIME";
    default: return IsNested(FamilyOf(type)) ? "" : "TEXT";
  }
}

JsonTree ShreddedTypes(const DataType& group) {
  JsonTree::Members members;
  const std::optional<size_t> typed = VariantGroup::Of(group).typed;
  if (!typed) return JsonTree::Object({});
  const DataType& type = group.children[*typed].type;
  if (type.id != TypeId::kStruct) return SqlNameOf(type);
  for (const Field& field : type.children)
    members.emplace_back(field.name, ShreddedTypes(field.type));
  return JsonTree::Object(std::move(members));
}

// What the metadata of a reference system has in GeoArrow, by the prefixes that Parquet gives it.
JsonTree::Members CrsMembers(std::string_view crs, const Metadata& of_file) {
  if (crs.empty()) return {{"crs", std::string("OGC:CRS84")}};
  if (crs.starts_with("srid:")) return {{"crs", std::string(crs.substr(5))}, {"crs_type", "srid"}};
  JsonTree::Members members = {{"crs", std::string(crs)}};
  for (const auto& [key, value] : of_file) {
    if (crs == "projjson:" + key) members = {{"crs", value}, {"crs_type", "projjson"}};
  }
  if (!members[0].second.text().starts_with('{')) return members;
  try {
    members[0].second = JsonTree::Parse(members[0].second.text());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): any text may name a reference system.
  }
  return members;
}

}  // namespace

std::optional<std::string_view> MetadataValue(const Field& field, std::string_view key) {
  for (const auto& [own_key, value] : field.metadata) {
    if (own_key == key) return value;
  }
  return std::nullopt;
}

void MarkStoredVariant(Field& field) { field.metadata.emplace_back(kStoredAs, "variant"); }
void MarkStoredInterval(Field& field) { field.metadata.emplace_back(kStoredAs, "interval"); }

void PresentAnnotated(std::vector<Field>& fields) {
  for (Field& field : fields) {
    // A Variant that was written out as JSON is only text.
    std::erase_if(field.metadata, [](const auto& entry) { return entry.first == kVariant; });
    const std::optional<std::string_view> stored = MetadataValue(field, kStoredAs);
    if (stored == "variant" && HasVariantShape(field.type) && !WhyUnreadable(field)) {
      MakeVariant(field, ShreddedTypes(field.type).ToJson());
    } else if (stored == "interval" && field.type.id == TypeId::kFixedBinary) {
      field.type = {TypeId::kInterval};
      field.metadata.clear();
    }
    PresentAnnotated(field.type.children);
  }
}

void MakeVariant(Field& field, std::string_view shredded) {
  field.type = {TypeId::kString};
  field.metadata = {{"ARROW:extension:name", "arrow.json"},
                    {"ARROW:extension:metadata", ""},
                    {kVariant, std::string(shredded)}};
}

std::optional<std::string_view> ShreddingOf(const Field& field) {
  return FamilyOf(field.type) == Family::kBytes ? MetadataValue(field, kVariant) : std::nullopt;
}

DataType PlainInterval() {
  return {.id = TypeId::kStruct,
          .children = {{.name = "months", .type = {TypeId::kInt32}, .metadata = {{kInterval, ""}}},
                       {"days", {TypeId::kInt32}},
                       {"nanoseconds", {TypeId::kInt64}}}};
}

bool IsPlainInterval(const DataType& type) {
  return type.children.size() == 3 && MetadataValue(type.children[0], kInterval) &&
         type == PlainInterval();
}

bool IsOpaque(const Field& field) {
  return IsVariant(field) || MetadataValue(field, "ARROW:extension:name") == "geoarrow.wkb";
}

Metadata GeometryMetadata(std::string_view crs, std::string_view edges, const Metadata& of_file) {
  JsonTree::Members members = CrsMembers(crs, of_file);
  if (!edges.empty()) members.emplace_back("edges", std::string(edges));
  return {{"ARROW:extension:name", "geoarrow.wkb"},
          {"ARROW:extension:metadata", JsonTree::Object(std::move(members)).ToJson()}};
}

}  // namespace lakesift
