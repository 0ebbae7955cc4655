#pragma once

#include "base/byte_reader.h"
#include "base/fail.h"
#include "format/avro/schema.h"

// Walking over the values of a record.

namespace lakesift::avro {

inline std::span<const uint8_t> TakeBytes(ByteReader& in) {
  return in.Take(static_cast<uint64_t>(in.ReadZigZag()));
}

inline uint32_t ReadChoice(ByteReader& in, uint64_t choices, const char* noun) {
  const int64_t choice = in.ReadZigZag();
  if (static_cast<uint64_t>(choice) >= choices) FailBadData("{} has no choice {}", noun, choice);
  return static_cast<uint32_t>(choice);
}

inline uint32_t ReadBranch(const Node& node, ByteReader& in) {
  return node.branches == 0 ? 0 : ReadChoice(in, node.branches, "a union");
}

inline uint32_t MemberOf(const Node& node, uint32_t branch) {
  return branch - (branch > node.null_branch ? 1 : 0);
}

void SkipNested(const Node& node, uint32_t branch, ByteReader& in, size_t depth);

// One that is not null, after its `branch`.
inline void SkipValue(const Node& node, uint32_t branch, ByteReader& in, size_t depth) {
  switch (node.kind) {
    case Kind::kInt:
    case Kind::kLong:
    case Kind::kEnum: in.ReadVarint(); break;
    case Kind::kBool: in.Take(1); break;
    case Kind::kFixed: in.Take(node.size); break;
    case Kind::kBytes:
    case Kind::kDecimal: node.size > 0 ? in.Take(node.size) : TakeBytes(in); break;
    default: SkipNested(node, branch, in, depth + 1);
  }
}

inline void Skip(const Node& node, ByteReader& in, size_t depth = 0) {
  if (const uint32_t branch = ReadBranch(node, in); branch != node.null_branch)
    SkipValue(node, branch, in, depth);
}

}  // namespace lakesift::avro
