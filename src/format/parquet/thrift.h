#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/byte_reader.h"

namespace lakesift::parquet {

// Reads Thrift's compact protocol in place, without allocating. The accessors read the current
// value, which is a struct to begin with, and throw if it is of another type.
class ThriftReader {
 public:
  // `subject` names the bytes in errors.
  ThriftReader(std::span<const uint8_t> bytes, const char* subject)
      : in_(bytes, subject), subject_(subject) {}

  const uint8_t* position() const { return in_.position(); }
  std::span<const uint8_t> rest() const { return in_.rest(); }

  // Calls `visit(id)` with each field as the current value, and skips those that it does not read.
  template <typename Visit>
  void ForEachField(const Visit& visit) {
    Expect(kStruct);
    for (int64_t id = 0;;) {
      const auto header = in_.Read<uint8_t>();
      if (header == 0) break;
      id = header >> 4 != 0 ? id + (header >> 4) : static_cast<int16_t>(in_.ReadZigZag());
      type_ = header & 0x0F;
      const uint8_t* start = position();
      visit(id);
      if (position() == start) Skip();
    }
  }

  // Calls `visit()` with each item of a list as the current value. It must read or skip each.
  template <typename Visit>
  void ForEachItem(const Visit& visit) {
    const auto [count, type] = ReadListHeader();
    for (uint64_t i = 0; i < count; ++i) {
      type_ = type;
      visit();
    }
  }

  // Calls `visit` with the bytes of each varint and the content of each binary within the current
  // value, in structs and lists at any depth. Requires a value that can be skipped.
  using ScalarVisitor = std::function<void(std::span<const uint8_t> bytes, bool is_varint)>;
  void ForEachScalar(const ScalarVisitor& visit);

  bool at_struct() const { return type_ == kStruct; }
  bool at_bool() const { return type_ == kTrue || type_ == kFalse; }
  bool at_binary() const { return type_ == kBinary; }
  bool at_list() const { return type_ == kList || type_ == kSet; }
  bool at_integer() const { return type_ >= kByte && type_ <= kInt64; }

  // The id of the field that a union has set; 0 if none.
  int64_t ReadUnionTag();

  bool ReadBool();
  int64_t ReadInt64();
  int32_t ReadInt32();
  std::string_view ReadBinary();
  void Skip();
  // The same for a value whose size is known.
  void Skip(size_t size) { in_.Take(size); }

 private:
  enum Type : uint8_t {
    kTrue = 1,
    kFalse = 2,
    kByte = 3,
    kInt16 = 4,
    kInt32 = 5,
    kInt64 = 6,
    kDouble = 7,
    kBinary = 8,
    kList = 9,
    kSet = 10,
    kMap = 11,
    kStruct = 12,
    kUuid = 13,
    kBoolItem = 16,  // Ours: in a list a boolean takes a byte; in a field it is the type itself.
  };

  struct ListHeader {
    uint64_t count;
    uint8_t type;
  };

  static uint8_t ItemType(uint8_t type) {
    return type == kTrue || type == kFalse ? uint8_t{kBoolItem} : type;
  }
  ListHeader ReadListHeader();
  const uint8_t* SkipValue(const uint8_t* at, const uint8_t* end, uint8_t type, int depth) const;
  const uint8_t* SkipContainer(const uint8_t* at, const uint8_t* end, uint8_t type,
                               int depth) const;
  void Expect(Type type) const {
    if (type_ != type) FailMalformed();
  }
  [[noreturn]] void FailMalformed() const;

  ByteReader in_;
  const char* subject_;
  uint8_t type_ = kStruct;
};

}  // namespace lakesift::parquet
