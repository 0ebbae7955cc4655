#pragma once

#include <cstdint>
#include <span>

#include "base/bits.h"

namespace lakesift {

// A checked cursor over untrusted bytes. Running past the end throws an Error naming `subject`.
class ByteReader {
 public:
  ByteReader(std::span<const uint8_t> bytes, const char* subject)
      : position_(bytes.data()), end_(bytes.data() + bytes.size()), subject_(subject) {}

  const uint8_t* position() const { return position_; }
  size_t remaining() const { return static_cast<size_t>(end_ - position_); }
  std::span<const uint8_t> rest() const { return {position_, end_}; }

  std::span<const uint8_t> Take(uint64_t size) {
    if (size > remaining()) FailTruncated();
    position_ += size;
    return {position_ - size, position_};
  }

  template <typename T>
  T Read() {
    return Load<T>(Take(sizeof(T)).data());
  }

  template <typename T>
  T ReadBigEndian() {
    return LoadBigEndian<T>(Take(sizeof(T)).data());
  }

  // An unsigned LEB128 number.
  uint64_t ReadVarint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = Read<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    FailLongVarint();
  }

  int64_t ReadZigZag() { return static_cast<int64_t>(FromZigZag(ReadVarint())); }

  [[noreturn]] void FailTruncated() const;

 private:
  [[noreturn]] void FailLongVarint() const;

  const uint8_t* position_;
  const uint8_t* end_;
  const char* subject_;
};

}  // namespace lakesift
