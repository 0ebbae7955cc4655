#include "format/avro/values.h"

namespace lakesift::avro {
namespace {

// Only the data says how deep a recursive type goes, and each level takes some of the stack.
constexpr size_t kMostSkippedDepth = 4096;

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
    for (; count > 0 && !node.children[0].takes_no_bytes; --count)
      Skip(node.children[0], in, depth);
  }
}

}  // namespace lakesift::avro
