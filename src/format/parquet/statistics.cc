#include "format/parquet/statistics.h"

#include <cmath>

#include "column/type_traits.h"
#include "format/parquet/convert.h"

namespace lakesift::parquet {
namespace {

bool UnderstandsOrder(const Footer& footer, const Leaf& leaf, ColumnOrder order) {
  if (leaf.physical == Physical::kInt96) return order == ColumnOrder::kInt96Timestamp;
  if (order == ColumnOrder::kTotalOrder) return FamilyOf(leaf.type) == Family::kFloat;
  if (order != ColumnOrder::kTypeDefined || !leaf.has_sort_order) return false;
  if (leaf.physical < Physical::kByteArray) return true;
  // Writers that compared bytes, or the decimals in them, wrongly.
  return !footer.WrittenBefore("parquet-mr", 1, 8, 0) &&
         !(IsDecimal(leaf.type.id) && footer.WrittenBefore("parquet-cpp", 4, 0, 0));
}

bool SortsAsSigned(const Leaf& leaf) {
  return leaf.has_sort_order && leaf.physical < Physical::kByteArray &&
         leaf.physical != Physical::kInt96 && !IsUnsigned(leaf.type.id);
}

bool IsNan(const std::optional<Scalar>& value) {
  const double* real = value ? std::get_if<double>(&*value) : nullptr;
  return real != nullptr && std::isnan(*real);
}

std::optional<uint64_t> Plausible(std::optional<int64_t> count, uint64_t rows) {
  return count && *count >= 0 && static_cast<uint64_t>(*count) <= rows
             ? std::optional<uint64_t>(*count)
             : std::nullopt;
}

}  // namespace

StatisticsJudge::StatisticsJudge(const Footer& footer, const FileSchema& schema, size_t leaf)
    : leaf_(schema.leaves[leaf]),
      order_(footer.OrderOf(leaf)),
      trusts_ordered_bounds_(UnderstandsOrder(footer, leaf_, order_)),
      trusts_signed_bounds_(SortsAsSigned(leaf_) && order_ != ColumnOrder::kTotalOrder) {}

Bounds StatisticsJudge::BoundsOf(const Statistics& statistics, uint64_t rows) const {
  if (leaf_.type.id == TypeId::kNull) return Bounds::OnlyNulls();
  const bool is_float = FamilyOf(leaf_.type) == Family::kFloat;
  const auto nulls = leaf_.levels.definition == 0 ? 0 : Plausible(statistics.null_count, rows);
  const auto nans = is_float ? Plausible(statistics.nan_count, rows) : 0;

  Bounds bounds{.may_have_null = nulls != 0, .may_have_nan = nans != 0 && nulls != rows};
  if (trusts_ordered_bounds_ && (statistics.least || statistics.most)) {
    bounds.least = Decode(statistics.least);
    bounds.most = Decode(statistics.most);
  } else if (trusts_signed_bounds_) {
    bounds.least = Decode(statistics.signed_least);
    bounds.most = Decode(statistics.signed_most);
  }
  if (IsNan(bounds.least) || IsNan(bounds.most)) {
    // Under the type's own order, a NaN bound spoils the comparisons that made the other one too.
    const bool only_nan =
        order_ == ColumnOrder::kTotalOrder && IsNan(bounds.least) && IsNan(bounds.most);
    return {.may_have_null = bounds.may_have_null, .may_have_value = !only_nan};
  }
  bounds.may_have_value = nulls.value_or(0) + nans.value_or(0) != rows;
  const bool has_both = bounds.least && bounds.most;
  const bool contradictory = has_both && (*bounds.least > *bounds.most || !bounds.may_have_value);
  return contradictory ? Bounds() : bounds;
}

std::optional<Scalar> StatisticsJudge::Decode(std::optional<std::string_view> bytes) const {
  if (!bytes) return std::nullopt;
  const Family family = FamilyOf(leaf_.type);
  // Only bytes that sort as bytes may be cut short.
  if (family == Family::kBytes) return std::string(*bytes);
  const size_t size = leaf_.physical == Physical::kBoolean ? 1 : leaf_.width;
  if (bytes->empty() || (size > 0 && bytes->size() != size)) return std::nullopt;
  if (family == Family::kFloat) {
    return size == 8   ? Load<double>(bytes->data())
           : size == 4 ? Load<float>(bytes->data())
                       : HalfToFloat(Load<uint16_t>(bytes->data()));
  }
  std::optional<Int256> whole;
  if (leaf_.physical == Physical::kInt96) {
    // Only a value that fits nanoseconds is known not to have wrapped.
    if (Int96ToTimestamp(AsBytes(*bytes).data(), TimeUnit::kNano))
      whole = Int96ToTimestamp(AsBytes(*bytes).data(), leaf_.type.unit);
  } else if (leaf_.physical >= Physical::kByteArray) {
    whole = Int256::FromBigEndian(AsBytes(*bytes));
  } else {
    whole = Int256::FromLittleEndian(AsBytes(*bytes), !IsUnsigned(leaf_.type.id));
  }
  const WholeRange range = RangeOf(leaf_.type);
  if (!whole || *whole < range.least || *whole > range.most) return std::nullopt;
  return *whole;
}

}  // namespace lakesift::parquet
