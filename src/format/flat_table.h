#pragma once

#include <bit>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "lakesift/types.h"

// Arrow's metadata, as its own files and Parquet's footers hold it.

namespace lakesift {

// A FlatBuffers table, with every read checked. Slots are fields' positions in Arrow's .fbs files.
class FlatTable {
 public:
  // `pointer` is the position of an offset to the table.
  FlatTable(std::string_view bytes, uint64_t pointer) : bytes_(bytes), start_(Follow(pointer)) {}

  template <typename T>
  T Number(int slot, T otherwise = {}) const {
    const auto at = Find(slot);
    return at ? At<T>(*at) : otherwise;
  }

  std::optional<FlatTable> Table(int slot) const {
    const auto at = Find(slot);
    return at ? std::optional(FlatTable(bytes_, *at)) : std::nullopt;
  }

  std::string_view String(int slot) const {
    const auto at = Find(slot);
    return at ? Slice(Follow(*at) + 4, Count(slot)) : "";
  }

  // Of a vector or a string.
  size_t Count(int slot) const {
    const auto at = Find(slot);
    return at ? At<uint32_t>(Follow(*at)) : 0;
  }

  // Requires index < Count(slot).
  FlatTable Item(int slot, size_t index) const {
    return {bytes_, Follow(Find(slot).value()) + 4 + 4 * index};
  }

  // The bytes of a vector of numbers or structs.
  std::string_view Array(int slot, size_t width) const {
    const auto at = Find(slot);
    return at ? Slice(Follow(*at) + 4, Count(slot) * width) : "";
  }

 private:
  std::string_view Slice(uint64_t at, uint64_t size) const {
    ByteReader in(AsBytes(bytes_), "Arrow's metadata");
    in.Take(at);
    return AsText(in.Take(size));
  }

  template <typename T>
  T At(uint64_t at) const {
    return Load<T>(Slice(at, sizeof(T)).data());
  }

  uint64_t Follow(uint64_t pointer) const { return pointer + At<uint32_t>(pointer); }

  std::optional<uint64_t> Find(int slot) const {
    const uint64_t vtable = start_ - At<int32_t>(start_);
    const int entry = 4 + 2 * slot;
    const uint16_t offset = entry < At<uint16_t>(vtable) ? At<uint16_t>(vtable + entry) : 0;
    return offset != 0 ? std::optional(start_ + offset) : std::nullopt;
  }

  std::string_view bytes_;
  uint64_t start_;
};

enum ArrowFieldSlot : uint8_t {
  kFieldName,
  kIsNullable,
  kTypeTag,
  kType,
  kDictionary,
  kChildren,
  kMetadata
};

// Members of the Type union.
enum class ArrowTypeTag : uint8_t {
  kNull = 1,
  kInt,
  kFloat,
  kBinary,
  kUtf8,
  kBool,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kInterval,
  kList,
  kStruct,
  kUnion,
  kFixedBinary,
  kFixedSizeList,
  kMap,
  kDuration,
  kLargeBinary,
  kLargeUtf8,
  kLargeList,
  kRunEnds,
  kBinaryView,
  kUtf8View,
  kListView,
  kLargeListView,
};

// Of an Int table.
inline TypeId IntegerTypeOf(const FlatTable& type) {
  const auto first =
      static_cast<int>(type.Number<uint8_t>(1) != 0 ? TypeId::kInt8 : TypeId::kUInt8);
  return static_cast<TypeId>(first + (std::countr_zero(type.Number<uint32_t>(0) / 8) & 3));
}

}  // namespace lakesift
