#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lakesift/arrow_abi.h"

namespace lakesift {

// Arrow's types.
enum class TypeId : uint8_t {
  kNull,
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kFloat32,
  kFloat64,
  kDecimal32,
  kDecimal64,
  kDecimal128,
  kDecimal256,
  kDate32,
  kDate64,
  kTime32,
  kTime64,
  kTimestamp,
  kDuration,
  kString,
  kLargeString,
  kStringView,
  kBinary,
  kLargeBinary,
  kBinaryView,
  kFixedBinary,
  kList,
  kLargeList,
  kListView,
  kLargeListView,
  kFixedList,
  kMap,
  kStruct,
  kDictionary,
  kSparseUnion,  // Its type codes are the positions of its members.
  kInterval,     // Months, days and nanoseconds.
};

enum class TimeUnit : uint8_t { kSecond, kMilli, kMicro, kNano };

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Field;

// A type and its parameters. Those that do not apply to `id` keep their defaults.
struct DataType {
  TypeId id = TypeId::kNull;
  TimeUnit unit = TimeUnit::kSecond;  // Times, timestamps and durations.
  TypeId index = TypeId::kInt32;      // Dictionaries: the type of the codes.
  bool ordered = false;               // Ordered dictionaries, and maps with sorted keys.
  int32_t precision = 0;              // Decimals.
  int32_t scale = 0;                  // Decimals.
  int32_t size = 0;                   // Bytes of a fixed binary; items of a fixed list.
  std::string timezone{};             // Timestamps; empty for a wall-clock reading.
  // A struct's fields, a union's members, a list's item, a map's key-value struct or a
  // dictionary's values.
  std::vector<Field> children;  // Clang refuses "{}" here, since Field is not yet complete.

  // As pyarrow writes it, such as "timestamp[us, tz=UTC]".
  std::string ToString() const;
  bool operator==(const DataType& other) const;
};

struct Field {
  std::string name{};
  DataType type{};
  bool nullable = true;
  std::optional<int32_t> id{};  // The id that the file gives this field.
  Metadata metadata{};

  // Ignores `id` and `metadata`.
  bool operator==(const Field& other) const;
};

struct Schema {
  std::vector<Field> fields{};
  Metadata metadata{};

  // Copies an Arrow struct schema, which stays the caller's.
  static Schema Import(const ArrowSchema& schema);
  // The caller owns `*out` and must release it.
  void Export(ArrowSchema* out) const;
  // One "name: type" line a field.
  std::string ToString() const;
};

}  // namespace lakesift
