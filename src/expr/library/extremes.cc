// The functions that compare their arguments, and give one of them.

#include <cmath>

#include "column/gather.h"
#include "column/numbers.h"
#include "expr/functions/compare_columns.h"
#include "expr/library/library.h"

namespace lakesift {
namespace {

Column AtEveryRow(const Column& argument, size_t rows) {
  return argument.length == rows ? argument : Decoded(Repeated(argument, rows));
}

// Each row is that of `second` where it is marked, and else that of `first`.
Column Merged(const Column& first, const Column& second, const Bitmap& marks) {
  std::vector<RowRef> rows(first.length);
  for (uint32_t row = 0; row < rows.size(); ++row) rows[row] = {marks.Get(row) ? 1U : 0U, row};
  const Column* const sources[] = {&first, &second};
  return Gather(first.type, sources, rows);
}

// NaN is above every number.
Bitmap MarkAbove(const Column& left, const Column& right) {
  if (FamilyOf(left.type) != Family::kFloat)
    return CompareColumns(left, CompareOp::kGreater, right);
  const Numbers<double> a(left);
  const Numbers<double> b(right);
  return Bitmap::Where(left.length, [&](size_t row) {
    return a[row] > b[row] || (std::isnan(a[row]) && !std::isnan(b[row]));
  });
}

// greatest and least, which pass over nulls.
Function Extreme(CallSite& call) {
  const DataType type = call.ConvertAll();
  if (IsNested(FamilyOf(type))) call.Refuse(0, "values that compare");
  const auto kernel = [is_greatest = call.name() == "greatest"](Frame& frame) {
    Column best = AtEveryRow(frame.arguments[0], frame.rows);
    for (const Column& argument : frame.arguments.subspan(1)) {
      const Column next = AtEveryRow(argument, frame.rows);
      Bitmap wins = is_greatest ? MarkAbove(next, best) : MarkAbove(best, next);
      wins &= next.ValidRows();
      Bitmap has_none = best.ValidRows();
      has_none.Flip();
      best = Merged(best, next, wins |= has_none);
    }
    return best;
  };
  return {.type = type, .kernel = kernel, .keeps_order = Always, .sees_nulls = true};
}

Function NullIf(CallSite& call) {
  const DataType type = call.type(0);
  if (call[1].is_null() || (call[1].text() != nullptr && type.id != TypeId::kNull) ||
      (FamilyOf(type) == Family::kFloat && !call[1].term))
    call.Convert(1, type);
  if (!CanCompare(type, call.type(1))) call.Refuse(1, "a value that compares with the first");
  const auto kernel = [](Frame& frame) {
    Column value = AtEveryRow(frame.arguments[0], frame.rows);
    const Column unwanted = AtEveryRow(frame.arguments[1], frame.rows);
    Bitmap kept = CompareColumns(value, CompareOp::kEqual, unwanted);
    kept &= unwanted.ValidRows();
    kept.Flip();
    value.SetValidity(std::move(kept &= value.ValidRows()));
    return value;
  };
  return {.type = type, .kernel = kernel, .sees_nulls = true};
}

constexpr LibraryEntry kExtremesEntries[] = {
    {"greatest", 1, SIZE_MAX, Extreme},
    {"least", 1, SIZE_MAX, Extreme},
    {"nullif", 2, 2, NullIf},
};

}  // namespace

std::span<const LibraryEntry> ExtremeEntries() { return kExtremesEntries; }

}  // namespace lakesift
