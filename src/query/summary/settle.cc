#include "query/summary/settle.h"

#include "column/builder.h"
#include "column/type_traits.h"
#include "expr/prune/predict.h"

namespace lakesift {
namespace {

using Kind = Aggregate::Kind;

bool HasOnlyNulls(const Bounds& bounds, const DataType& type) {
  return !bounds.may_have_value && (!bounds.may_have_nan || FamilyOf(type) != Family::kFloat);
}

std::optional<Column> AsColumn(const std::optional<Scalar>& value, const DataType& type) {
  // Equal floats may yet differ, and a bound of bytes may be cut short.
  if (!value || FamilyOf(type) == Family::kFloat ||
      (type.id == TypeId::kFixedBinary && std::ssize(std::get<std::string>(*value)) != type.size))
    return std::nullopt;
  return SingleValue(type, *value);
}

// The one value, or null, that every row has.
std::optional<Column> ConstantOf(const Bounds& bounds, const DataType& type) {
  if (HasOnlyNulls(bounds, type)) return NullColumn(type, 1);
  if (bounds.may_have_null || bounds.least != bounds.most) return std::nullopt;
  return AsColumn(bounds.least, type);
}

std::optional<SettledRows::Part> PartOf(const Aggregate& aggregate, const Bounds& bounds,
                                        uint64_t rows) {
  const DataType& type = aggregate.input_type;
  if (HasOnlyNulls(bounds, type)) return {{NullColumn(type, 1), 0}};
  if (aggregate.kind == Kind::kSum || aggregate.kind == Kind::kAverage) return std::nullopt;
  if (aggregate.kind == Kind::kCount) {
    const std::optional<uint64_t> nulls = bounds.may_have_null ? bounds.nulls : 0;
    return nulls ? std::optional(SettledRows::Part{{}, rows - *nulls}) : std::nullopt;
  }
  std::optional<Column> value =
      bounds.is_tight && aggregate.kind != Kind::kCountDistinct
          ? AsColumn(aggregate.kind == Kind::kMin ? bounds.least : bounds.most, type)
          : ConstantOf(bounds, type);
  return value ? std::optional(SettledRows::Part{std::move(*value), 1}) : std::nullopt;
}

}  // namespace

std::optional<SettledRows> Settle(const Summary& summary, uint64_t rows,
                                  const std::function<Bounds(size_t slot)>& bounds_of) {
  const Projection& input = summary.input.output;
  SettledRows settled;
  for (size_t i = 0; i < summary.keys; ++i) {
    const TermPtr term = input.TermOf(i);
    std::optional<Column> key = ConstantOf(BoundsOfTerm(*term, bounds_of), term->type);
    if (!key) return std::nullopt;
    settled.keys.push_back(std::move(*key));
  }
  for (const Aggregate& aggregate : summary.aggregates) {
    std::optional<SettledRows::Part> part =
        aggregate.kind == Kind::kCountRows
            ? SettledRows::Part{{}, rows}
            : PartOf(aggregate, BoundsOfTerm(*input.TermOf(aggregate.input), bounds_of), rows);
    if (!part) return std::nullopt;
    settled.parts.push_back(std::move(*part));
  }
  return settled;
}

}  // namespace lakesift
