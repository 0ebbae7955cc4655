#include "format/parquet/thrift.h"

#include "base/fail.h"

namespace lakesift::parquet {
namespace {

constexpr int kMaxSkipDepth = 32;

}  // namespace

int64_t ThriftReader::ReadUnionTag() {
  int64_t tag = 0;
  ForEachField([&](int64_t id) { tag = id; });
  return tag;
}

bool ThriftReader::ReadBool() {
  if (type_ == kBoolItem) return in_.Read<uint8_t>() == kTrue;
  if (type_ != kTrue) Expect(kFalse);
  return type_ == kTrue;
}

int64_t ThriftReader::ReadInt64() {
  if (type_ == kByte) return in_.Read<int8_t>();
  if (type_ < kInt16 || type_ > kInt64) FailMalformed();
  return in_.ReadZigZag();
}

int32_t ThriftReader::ReadInt32() {
  const int64_t value = ReadInt64();
  if (value != static_cast<int32_t>(value)) FailMalformed();
  return static_cast<int32_t>(value);
}

std::string_view ThriftReader::ReadBinary() {
  Expect(kBinary);
  return AsText(in_.Take(in_.ReadVarint()));
}

ThriftReader::ListHeader ThriftReader::ReadListHeader() {
  if (type_ != kSet) Expect(kList);
  const auto header = in_.Read<uint8_t>();
  const uint64_t count = header >> 4 == 15 ? in_.ReadVarint() : header >> 4;
  if (count > in_.remaining()) in_.FailTruncated();
  return {count, ItemType(header & 0x0F)};
}

// Most of a wide file's footer is only skipped, so this keeps its place in a register and leaves
// only containers to a call.
inline const uint8_t* ThriftReader::SkipValue(const uint8_t* at, const uint8_t* end, uint8_t type,
                                              int depth) const {
  if (type >= kInt16 && type <= kInt64) {
    while (at < end) {
      if (*at++ < 0x80) return at;
    }
    in_.FailTruncated();
  }
  if (type == kBinary && at < end && *at < 0x80 && *at < end - at) return at + 1 + *at;
  if (type == kTrue || type == kFalse) return at;
  return SkipContainer(at, end, type, depth + 1);
}

const uint8_t* ThriftReader::SkipContainer(const uint8_t* at, const uint8_t* end, uint8_t type,
                                           int depth) const {
  if (at >= end) in_.FailTruncated();
  if (depth > kMaxSkipDepth) FailMalformed();
  if (type == kStruct) {
    for (uint8_t header = *at++; header != 0; header = *at++) {
      if (header >> 4 == 0) at = SkipValue(at, end, kInt16, depth);
      at = SkipValue(at, end, header & 0x0F, depth);
      if (at >= end) in_.FailTruncated();
    }
    return at;
  }
  if ((type == kList || type == kSet) && *at >> 4 < 15) {
    const uint8_t header = *at++;
    for (int i = 0; i < header >> 4; ++i) at = SkipValue(at, end, ItemType(header & 0x0F), depth);
    return at;
  }
  ByteReader in({at, end}, subject_);
  if (type == kList || type == kSet || type == kMap) {
    const uint8_t list_header = type == kMap ? 0 : in.Read<uint8_t>();
    const uint64_t count = in.ReadVarint();
    const uint8_t types = type == kMap && count > 0 ? in.Read<uint8_t>() : list_header;
    at = in.position();
    for (uint64_t i = 0; i < count; ++i) {
      if (type == kMap) at = SkipValue(at, end, ItemType(types >> 4), depth);
      at = SkipValue(at, end, ItemType(types & 0x0F), depth);
    }
    return at;
  }
  if (type != kBinary && type != kByte && type != kBoolItem && type != kDouble && type != kUuid)
    FailMalformed();
  in.Take(type == kBinary ? in.ReadVarint() : type == kDouble ? 8 : type == kUuid ? 16 : 1);
  return in.position();
}

void ThriftReader::Skip() {
  in_.Take(SkipValue(position(), position() + in_.remaining(), type_, 0) - position());
}

void ThriftReader::ForEachScalar(const ScalarVisitor& visit) {
  if (type_ == kStruct) return ForEachField([&](int64_t) { ForEachScalar(visit); });
  if (type_ == kList) return ForEachItem([&] { ForEachScalar(visit); });
  if (type_ == kBinary) return visit(AsBytes(ReadBinary()), false);
  const uint8_t* const start = position();
  Skip();
  if (type_ >= kInt16 && type_ <= kInt64) visit({start, position()}, true);
}

void ThriftReader::FailMalformed() const { FailBadData("{} is damaged", subject_); }

}  // namespace lakesift::parquet
