#include "column/gather.h"

#include "expr/field_matcher.h"
#include "expr/functions/compare_columns.h"
#include "expr/functions/kernel.h"
#include "expr/library/library.h"

namespace lakesift {
namespace {

constexpr RowRef kNoRow{RowRef::kNull, 0};

Column Picked(const Column& column, std::span<const RowRef> rows) {
  return Decoded(Gather(column, rows));
}

// From 1, or back from -1.
Function ItemOfList(CallSite& call) {
  call.NeedInteger(1);
  return {call.type(0).children[0].type, [](Frame& frame) {
            const Column& lists = frame.arguments[0];
            const Numbers<int64_t> places(frame.arguments[1]);
            std::vector<RowRef> items(frame.rows, kNoRow);
            for (size_t row = 0; row < frame.rows; ++row) {
              const int32_t* const ends = lists.offsets() + (lists.length == 1 ? 0 : row);
              const int64_t size = ends[1] - ends[0];
              const int64_t at = places[row] < 0 ? size + places[row] : places[row] - 1;
              if (at >= 0 && at < size && IsValidAt(frame.arguments[1], row))
                items[row] = {0, static_cast<uint32_t>(ends[0] + at)};
            }
            return Picked(lists.children[0], items);
          }};
}

Function ValueOfKey(CallSite& call) {
  const std::vector<Field> entry = call.type(0).children[0].type.children;
  if (call[1].text() != nullptr) call.Convert(1, entry[0].type);
  if (!CanCompare(entry[0].type, call.type(1)))
    call.Refuse(1, "a key of " + entry[0].type.ToString());
  return {entry[1].type, [](Frame& frame) {
            const Column& maps = frame.arguments[0];
            const Column& keys = maps.children[0].children[0];
            const Column& sought = frame.arguments[1];
            const int32_t* const ends = maps.offsets();
            std::vector<RowRef> owners(keys.length);
            for (uint32_t row = 0; row < frame.rows && sought.length > 1; ++row)
              std::fill(owners.begin() + ends[row], owners.begin() + ends[row + 1], RowRef{0, row});
            const Bitmap matches = CompareColumns(keys, CompareOp::kEqual, Picked(sought, owners));
            std::vector<RowRef> values(frame.rows, kNoRow);
            for (size_t row = 0; row < frame.rows; ++row) {
              for (int32_t at = ends[row + 1]; at > ends[row] && IsValidAt(sought, row); --at) {
                if (matches.Get(at - 1)) values[row] = {0, static_cast<uint32_t>(at - 1)};
              }
            }
            return Picked(maps.children[0].children[1], values);
          }};
}

Function FieldOfStruct(CallSite& call) {
  const std::vector<Field> fields = call.type(0).children;
  const std::string name = call.ConstantText(1);
  const std::vector<size_t> matches = FieldIndex(fields).Named(name);
  if (matches.size() != 1) call.Reject(1, call[0].Describe() + " has no one field '" + name + "'");
  return {fields[matches[0]].type,
          [matches](Frame& frame) { return Decoded(FieldOf(frame.arguments[0], matches)); }};
}

Function Item(CallSite& call) {
  switch (call.type(0).id) {
    case TypeId::kList: return ItemOfList(call);
    case TypeId::kMap: return ValueOfKey(call);
    case TypeId::kStruct: return FieldOfStruct(call);
    case TypeId::kString: call.Refuse(0, "a list, a map or a struct; for JSON, write ->>");
    default: call.Refuse(0, "a list, a map or a struct");
  }
}

constexpr LibraryEntry kNestedEntries[] = {
    {"array_extract", 2, 2, Item},
    {"list_extract", 2, 2, Item},
    {"struct_extract", 2, 2, Item},
};

}  // namespace

std::span<const LibraryEntry> NestedEntries() { return kNestedEntries; }

}  // namespace lakesift
