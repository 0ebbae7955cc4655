#pragma once

#include "table/snapshot/layout.h"

namespace lakesift::iceberg {

// The columns of a schema as table metadata writes it. One of a type that is not supported is
// marked unreadable.
std::vector<TableField> ParseSchema(const JsonTree& schema);

// Gives fields the names that they have in files without ids: those that the property
// schema.name-mapping.default lists, or else their own.
void ApplyNameMapping(const JsonTree& mapping, std::span<TableField> fields);
void UseOwnNames(std::span<TableField> fields);

bool IsUuid(const Field& field);

// A bound as manifests write it, for a `type` that may have been promoted since. Nothing for bytes
// that are not one.
std::optional<Scalar> DecodeBound(std::span<const uint8_t> bytes, const DataType& type);

}  // namespace lakesift::iceberg
