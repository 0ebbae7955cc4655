#include "format/avro/values.h"

namespace lakesift::avro {
namespace {

// Only the data says how deep a recursive type goes, and each level takes some of the stack.
constexpr size_t kMostSkippedDepth = 4096;

bool IsNumber(const Node& node) {
  return node.branches == 0 && (node.kind == Kind::kInt || node.kind == Kind::kLong);
}

// Eight bytes at a time, by counting those that end a number.
void SkipNumbers(uint64_t count, ByteReader& in) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  for (; count >= sizeof(uint64_t) && in.remaining() >= sizeof(uint64_t);)
    count -= ((~in.Read<uint64_t>() & kHighBits) >> 7) * (kHighBits >> 7) >> 56;
  while (count > 0) count -= in.Read<uint8_t>() < 0x80 ? 1 : 0;
}

// Maps by number, such as Iceberg's statistics, are arrays of pairs.
void SkipItems(const Node& item, uint64_t count, ByteReader& in, size_t depth) {
  const bool is_pair = item.kind == Kind::kRecord && item.branches == 0 &&
                       item.children.size() == 2 && IsNumber(item.children[0]);
  if (is_pair && IsNumber(item.children[1])) return SkipNumbers(2 * count, in);
  if (is_pair && item.children[1].kind == Kind::kBytes && item.children[1].branches == 0) {
    ByteReader local = in;  // It can stay in registers.
    for (; count > 0; --count) {
      local.ReadVarint();
      TakeBytes(local);
    }
    in = local;
  }
  for (; count > 0 && !item.takes_no_bytes; --count) Skip(item, in, depth);
}

}  // namespace

void SkipNested(const Node& node, uint32_t branch, ByteReader& in, size_t depth) {
  if (node.kind == Kind::kEnclosing) {
    if (depth > kMostSkippedDepth)
      Fail(ErrorKind::kUnsupported, "a value nests more than {} levels deep", kMostSkippedDepth);
    return Skip(*node.enclosing, in, depth);
  }
  if (node.kind == Kind::kUnion) return Skip(node.children[MemberOf(node, branch)], in, depth);
  if (node.kind != Kind::kArray) {
    for (const Node& field : node.children) Skip(field, in, depth);
    return;
  }
  for (int64_t count = in.ReadZigZag(); count != 0; count = in.ReadZigZag()) {
    // A negative count is followed by the size of its items.
    if (count < 0) TakeBytes(in);
    if (count > 0) SkipItems(node.children[0], count, in, depth);
  }
}

}  // namespace lakesift::avro
