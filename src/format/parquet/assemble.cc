#include "format/parquet/assemble.h"

#include "base/fail.h"

namespace lakesift::parquet {
namespace {

// Marks the entries that start a value of a field with `levels`.
Bitmap MarkStarts(const EntryLevels& entries, Levels levels) {
  Bitmap starts = MarkLevels(entries.definitions, levels.slot_definition, UINT8_MAX);
  if (entries.repetitions.size() > 0)
    starts &= MarkLevels(entries.repetitions, 0, levels.repetition);
  return starts;
}

Bytes ListOffsets(const Bitmap& lists, const Bitmap& items) {
  Buffer offsets((lists.Count() + 1) * sizeof(int32_t));
  auto* next = offsets.as<int32_t>();
  const int32_t total = CheckedOffset(items.Count());
  int32_t before_word = 0;
  for (size_t w = 0; w < WordsFor(lists.size()); ++w) {
    const uint64_t item_word = items.words()[w];
    ForEachSetBit(lists.words() + w, 64, [&](size_t bit) {
      *next++ = before_word + std::popcount(item_word & LowBits(bit));
    });
    before_word += std::popcount(item_word);
  }
  *next = total;
  if (offsets.as<int32_t>()[0] != 0)
    FailBadData("the levels hold list items that belong to no list");
  return offsets;
}

}  // namespace

bool NeedsLevels(const Node& node, size_t leaf) {
  if (node.children.empty()) return false;
  if (node.first_leaf == leaf && node.levels.definition > node.levels.slot_definition) return true;
  size_t child = 0;
  while (child + 1 < node.children.size() && node.children[child + 1].first_leaf <= leaf) ++child;
  return NeedsLevels(node.children[child], leaf);
}

Column Assemble(const Node& node, const DataType& type, std::span<LeafData> leaves) {
  if (node.children.empty()) return std::move(leaves[0].column);
  Column out{type};
  for (size_t i = 0; i < node.children.size(); ++i) {
    const Node& child = node.children[i];
    out.children.push_back(
        Assemble(child, type.children[i].type, leaves.subspan(child.first_leaf - node.first_leaf)));
    if (out.children[i].length != out.children[0].length)
      FailBadData("the fields of a struct have different numbers of values");
  }

  // Every leaf beneath a node carries its shape, so the first one will do.
  const EntryLevels& entries = leaves[0].levels;
  const bool is_list = type.id != TypeId::kStruct;
  const bool may_be_null = node.levels.definition > node.levels.slot_definition;
  out.length = out.children[0].length;
  if (!is_list && !may_be_null) return out;
  const Bitmap starts = MarkStarts(entries, node.levels);
  out.length = starts.Count();
  size_t expected = out.length;
  if (is_list) {
    out.values = ListOffsets(starts, MarkStarts(entries, node.children[0].levels));
    expected = out.offsets()[out.length];
  }
  if (out.children[0].length != expected)
    FailBadData("the levels do not match the number of values");
  if (may_be_null)
    out.SetValidity(
        MarkLevels(entries.definitions, node.levels.definition, UINT8_MAX).Gather(starts));
  return out;
}

}  // namespace lakesift::parquet
