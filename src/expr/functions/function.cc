#include "expr/functions/function.h"

#include <algorithm>
#include <cmath>

#include "column/builder.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

// Each doubles the corners that have to be tried.
constexpr size_t kMostVaryingArguments = 3;

bool MayHaveNan(const Bounds& bounds, const DataType& type) {
  return bounds.may_have_nan && FamilyOf(type) == Family::kFloat;
}

// Statistics may state what a type cannot hold, such as the start of a fixed binary.
bool HasUsableEnds(const Bounds& bounds, const DataType& type) {
  if (!bounds.least || !bounds.most || type.id == TypeId::kFixedBinary) return false;
  const auto* least = std::get_if<Int256>(&*bounds.least);
  return least == nullptr ||
         (*least >= RangeOf(type).least && std::get<Int256>(*bounds.most) <= RangeOf(type).most);
}

// The least and the most of the results at every combination of the arguments' ends.
Bounds BoundsOfCorners(const Function& function, std::span<const DataType* const> types,
                       std::span<const Bounds> arguments, size_t varying) {
  const size_t corners = size_t{1} << varying;
  std::vector<Column> columns;
  size_t bit = 1;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Bounds& bounds = arguments[i];
    const bool varies = bounds.least != bounds.most;
    ColumnBuilder ends(*types[i]);
    for (size_t corner = 0; corner < (varies ? corners : 1); ++corner)
      ends.Append((corner & bit) != 0 ? *bounds.most : *bounds.least);
    if (varies) bit *= 2;
    columns.push_back(std::move(ends).Finish());
  }
  Bitmap failed;
  const Column results = Apply(function, columns, corners, failed);
  if (results.null_count > 0) return {};
  Bounds bounds{ScalarAt(results, 0), ScalarAt(results, 0), false, false};
  for (size_t corner = 0; corner < corners; ++corner) {
    const Scalar result = ScalarAt(results, corner);
    if (const auto* real = std::get_if<double>(&result)) {
      if (std::isnan(*real)) return {};
      // Between infinities may lie zero times one.
      bounds.may_have_nan |= std::isinf(*real);
    }
    bounds.least = std::min(*bounds.least, result);
    bounds.most = std::max(*bounds.most, result);
  }
  return bounds;
}

}  // namespace

Column Apply(const Function& function, std::span<const Column> arguments, size_t rows,
             Bitmap& failed) {
  Frame frame{function.type, arguments, rows, Bitmap(rows, false)};
  Column result = function.kernel(frame);
  Bitmap valid(rows, true);
  for (const Column& argument : arguments) {
    if (argument.null_count == 0 || function.sees_nulls) continue;
    valid &= argument.length == rows ? argument.ValidRows() : Bitmap(rows, false);
  }
  failed = std::move(frame.failed &= valid);
  Bitmap succeeded = failed.Clone();
  succeeded.Flip();
  valid &= succeeded;
  if (result.null_count > 0) valid &= result.ValidRows();
  result.SetValidity(std::move(valid));
  return result;
}

Bounds BoundsOfResult(const Function& function, std::span<const DataType* const> types,
                      std::span<const Bounds> arguments) {
  if (function.prove) return function.prove(arguments);
  if (IsNested(FamilyOf(function.type))) return {};
  bool has_ends = true;
  bool has_floats = false;
  bool may_have_null = false;
  bool may_have_nan = false;
  size_t varying = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Bounds& bounds = arguments[i];
    if (!function.sees_nulls && !bounds.may_have_value && !MayHaveNan(bounds, *types[i]))
      return Bounds::OnlyNulls();
    has_ends = has_ends && bounds.may_have_value && HasUsableEnds(bounds, *types[i]);
    has_floats |= FamilyOf(*types[i]) == Family::kFloat;
    may_have_null |= bounds.may_have_null;
    may_have_nan |= MayHaveNan(bounds, *types[i]);
    varying += bounds.least != bounds.most ? 1 : 0;
  }
  if (!has_ends || varying > kMostVaryingArguments ||
      (function.sees_nulls && (may_have_null || may_have_nan)))
    return {};
  // Any function of constants is one. Equal floats may yet differ, as zeros or by a NaN.
  if ((varying > 0 || has_floats) && !(function.keeps_order && function.keeps_order(arguments)))
    return {};
  Bounds bounds = BoundsOfCorners(function, types, arguments, varying);
  bounds.may_have_null |= may_have_null;
  (FamilyOf(function.type) == Family::kFloat ? bounds.may_have_nan : bounds.may_have_null) |=
      may_have_nan;
  return bounds;
}

}  // namespace lakesift
