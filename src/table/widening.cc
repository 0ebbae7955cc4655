#include "table/widening.h"
#include "expr/functions/cast.h"

#include "column/type_traits.h"
#include "expr/names.h"

namespace lakesift {
namespace {

bool WidensExact(const DataType& from, const DataType& to) {
  if (to.scale < from.scale) return false;
  const WholeRange source = RangeOf(from);
  const WholeRange target = RangeOf(to);
  const int digits = to.scale - from.scale;
  return source.least.TimesPowerOfTen(digits) >= target.least &&
         source.most.TimesPowerOfTen(digits) <= target.most;
}

bool WidensChildren(const DataType& from, const DataType& to, bool by_position,
                    bool doubles_take_any_integer) {
  FieldMatcher matcher(from.children, to.children);
  for (size_t i = 0; i < to.children.size(); ++i) {
    const auto source = by_position ? i : matcher.Find(i);
    if (source &&
        !Widens(from.children[*source].type, to.children[i].type, doubles_take_any_integer))
      return false;
  }
  return true;
}

}  // namespace

bool Widens(const DataType& from, const DataType& to, bool doubles_take_any_integer) {
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(to);
  if (source == Family::kNull || IsStoredFormOf(from, to)) return true;
  if (IsInteger(from.id) && target == Family::kFloat)
    return 2 * WidthOf(from) <= WidthOf(to) ||
           (doubles_take_any_integer && to.id == TypeId::kFloat64);
  if (source != target) return false;
  switch (source) {
    case Family::kExact: return WidensExact(from, to);
    case Family::kFloat: return WidthOf(from) <= WidthOf(to);
    case Family::kBytes: return from == to || to.id == TypeId::kBinary;
    case Family::kStruct: return WidensChildren(from, to, false, doubles_take_any_integer);
    case Family::kList:
      if (from.id != to.id) return false;
      return to.id == TypeId::kMap ? WidensChildren(from.children[0].type, to.children[0].type,
                                                    true, doubles_take_any_integer)
                                   : WidensChildren(from, to, true, doubles_take_any_integer);
    case Family::kBool: return true;
    default:
      // An instant and a wall-clock reading are different things.
      return NanosPerTick(to) <= NanosPerTick(from) && from.timezone.empty() == to.timezone.empty();
  }
}

}  // namespace lakesift
