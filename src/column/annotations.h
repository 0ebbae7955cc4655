#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lakesift/types.h"

// Types that a file stores as one thing and a table presents as another. The file's field keeps its
// stored type and is marked; a cast leads from there to the table's.

namespace lakesift {

std::optional<std::string_view> MetadataValue(const Field& field, std::string_view key);

// Parquet's group of a Variant, and its twelve bytes of an interval.
void MarkStoredVariant(Field& field);
void MarkStoredInterval(Field& field);

// Gives the marked fields, at any depth, the types that a table has for them.
void PresentAnnotated(std::vector<Field>& fields);

// A table's Variant is JSON text. `shredded` is a JSON object that mirrors its shredded fields,
// with the SQL name of each one's type.
void MakeVariant(Field& field, std::string_view shredded = "{}");
// That object; nothing unless the field is a Variant.
std::optional<std::string_view> ShreddingOf(const Field& field);
inline bool IsVariant(const Field& field) { return ShreddingOf(field).has_value(); }

// Inside the engine an interval is a struct of months, days and nanoseconds.
DataType PlainInterval();
bool IsPlainInterval(const DataType& type);

// Of GeoArrow's well-known binary. `edges` is empty for a plane.
Metadata GeometryMetadata(std::string_view crs, std::string_view edges,
                          const Metadata& of_file = {});

// Whether it is a Variant or a geometry.
bool IsOpaque(const Field& field);

}  // namespace lakesift
