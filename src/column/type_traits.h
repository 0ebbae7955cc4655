#pragma once

#include <cstddef>
#include <string_view>

#include "base/int256.h"
#include "lakesift/types.h"

namespace lakesift {

// The values that a type holds. Types of one family compare with each other.
enum class Family : uint8_t {
  kNull,
  kBool,
  kExact,  // Integers and decimals.
  kFloat,
  kInstant,  // Dates and timestamps.
  kTime,
  kDuration,
  kBytes,  // Strings and binaries.
  kList,   // Lists and maps.
  kStruct,
  kUnion,
};

struct TypeTraits {
  std::string_view name;
  std::string_view arrow_format;  // Without its parameters.
  Family family;
  uint8_t width;  // Bytes a value; 0 for booleans, fixed binaries and what has no fixed width.
};

const TypeTraits& TraitsOf(TypeId id);

// A dictionary has the family of its values.
Family FamilyOf(const DataType& type);

// Bytes a value, for types that have a fixed number of them.
size_t WidthOf(const DataType& type);

constexpr bool IsUnsigned(TypeId id) { return id >= TypeId::kUInt8 && id <= TypeId::kUInt64; }
constexpr bool IsInteger(TypeId id) { return id >= TypeId::kInt8 && id <= TypeId::kUInt64; }
constexpr bool IsDecimal(TypeId id) {
  return id >= TypeId::kDecimal32 && id <= TypeId::kDecimal256;
}
constexpr bool IsString(TypeId id) { return id >= TypeId::kString && id <= TypeId::kStringView; }
constexpr bool IsBinary(TypeId id) { return id >= TypeId::kBinary && id <= TypeId::kBinaryView; }
constexpr bool IsList(TypeId id) { return id >= TypeId::kList && id <= TypeId::kFixedList; }
constexpr bool IsNested(Family family) { return family >= Family::kList; }
constexpr bool IsTemporal(Family family) {
  return family >= Family::kInstant && family <= Family::kDuration;
}

// Whether values are stored as whole numbers, which Int256 holds exactly.
constexpr bool IsWhole(Family family) {
  return family == Family::kBool || family == Family::kExact || IsTemporal(family);
}

// The length of one stored unit of a temporal type.
uint64_t NanosPerTick(const DataType& type);

// The stored numbers that a whole type allows; for decimals, those within its precision.
struct WholeRange {
  Int256 least;
  Int256 most;
};
WholeRange RangeOf(const DataType& type);

// The layout that the engine works in: no dictionaries or views, and 32-bit offsets. Columns take
// the layout that was asked for only when they leave (layout.h).
DataType PlainType(const DataType& type);

DataType DecimalType(int precision, int scale);
DataType ListType(Field item);
DataType DictionaryType(DataType values, TypeId index = TypeId::kInt32);

}  // namespace lakesift
