#include "format/parquet/statistics.h"

#include <algorithm>
#include <cmath>

#include "column/calendar.h"
#include "column/type_traits.h"
#include "format/java_time.h"
#include "format/parquet/convert.h"

namespace lakesift::parquet {
namespace {

bool UnderstandsOrder(const Leaf& leaf, ColumnOrder order) {
  if (leaf.physical == Physical::kInt96) return order == ColumnOrder::kInt96Timestamp;
  if (order == ColumnOrder::kTotalOrder) return FamilyOf(leaf.type) == Family::kFloat;
  return order == ColumnOrder::kTypeDefined && leaf.has_sort_order;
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

// Rebasing moves no value from 1900 on, and none of the earlier ones past the second day of it.
void AllowForRebasing(const DataType& type, Bounds& bounds) {
  const Scalar safe = Int256(kFirstZonedDay + 1).Times(kNanosPerDay / NanosPerTick(type));
  if (bounds.least && *bounds.least < safe) bounds.least.reset();
  if (bounds.most && *bounds.most < safe) bounds.most = safe;
}

}  // namespace

StatisticsJudge::StatisticsJudge(const Footer& footer, const FileSchema& schema, size_t leaf)
    : leaf_(schema.leaves[leaf]),
      order_(footer.OrderOf(leaf)),
      trusts_ordered_bounds_(UnderstandsOrder(leaf_, order_)),
      trusts_signed_bounds_(SortsAsSigned(leaf_) && order_ != ColumnOrder::kTotalOrder) {}

Bounds StatisticsJudge::OfChunk(const ChunkMetadata& chunk, uint64_t rows) const {
  // Statistics of another number of values are not of these rows.
  if (chunk.values != rows && leaf_.type.id != TypeId::kNull) return {};
  const Statistics& stated = chunk.statistics;
  Bounds bounds = Trusted(stated, rows, kChunkBounds);
  if (!bounds.least || !bounds.most) return bounds;
  // Bytes may have been cut short unless the writer says not, and a float's zero has either sign.
  const Family family = FamilyOf(leaf_.type);
  bounds.is_tight = family != Family::kFloat && !leaf_.calendar &&
                    stated.is_least_exact.value_or(family != Family::kBytes) &&
                    stated.is_most_exact.value_or(family != Family::kBytes);
  if ((leaf_.flaws & (kTooFewNulls | kTooManyNulls)) == 0)
    bounds.nulls = Plausible(stated.null_count, rows);
  return bounds;
}

Bounds StatisticsJudge::OfPage(const Statistics& statistics, uint64_t rows) const {
  return Trusted(statistics, rows, kPageBounds);
}

bool StatisticsJudge::Agree(std::span<const Zone> pages, const ChunkMetadata& chunk,
                            uint64_t rows) const {
  const auto any_page = [&](const auto& test) {
    return std::ranges::any_of(pages, test, &Zone::bounds);
  };
  if (leaf_.levels.definition > 0 && chunk.statistics.null_count > 0 &&
      (leaf_.flaws & kTooManyNulls) == 0 && !any_page(std::mem_fn(&Bounds::may_have_null)))
    return false;
  const Bounds whole = OfChunk(chunk, rows);
  // The bounds of text may be cut short, each at another length.
  if (!whole.least || !whole.most || FamilyOf(leaf_.type) == Family::kBytes) return true;
  return any_page([&](const Bounds& page) {
           return page.may_have_value && (!page.least || *page.least <= *whole.least);
         }) &&
         any_page([&](const Bounds& page) {
           return page.may_have_value && (!page.most || *page.most >= *whole.most);
         });
}

Bounds StatisticsJudge::Trusted(const Statistics& statistics, uint64_t rows,
                                Flaw of_extremes) const {
  if (leaf_.type.id == TypeId::kNull) return Bounds::OnlyNulls();
  Bounds bounds = AsStated(statistics, rows).value_or(Bounds());
  if ((leaf_.flaws & of_extremes) != 0) bounds.least = bounds.most = std::nullopt;
  if (leaf_.levels.definition > 0) {
    bounds.may_have_null |= (leaf_.flaws & kTooFewNulls) != 0;
    if ((leaf_.flaws & kTooManyNulls) != 0 && !bounds.may_have_value) bounds = {};
  }
  if (leaf_.calendar) AllowForRebasing(leaf_.type, bounds);
  return bounds;
}

std::optional<Bounds> StatisticsJudge::AsStated(const Statistics& statistics, uint64_t rows) const {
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
    return Bounds{.may_have_null = bounds.may_have_null, .may_have_value = !only_nan};
  }
  bounds.may_have_value = nulls.value_or(0) + nans.value_or(0) != rows;
  const bool has_impossible_nulls =
      statistics.null_count > static_cast<int64_t>(leaf_.levels.definition == 0 ? 0 : rows);
  if (has_impossible_nulls || nulls.value_or(0) + nans.value_or(0) > rows ||
      ContradictsExtremes(statistics, bounds))
    return std::nullopt;
  return bounds;
}

bool StatisticsJudge::ContradictsExtremes(const Statistics& statistics,
                                          const Bounds& bounds) const {
  if (!bounds.least || !bounds.most) return false;
  if (*bounds.least > *bounds.most || !bounds.may_have_value) return true;
  if (!IsWhole(FamilyOf(leaf_.type))) return false;
  // Some writers count null among the distinct values.
  const Int256 room = std::get<Int256>(*bounds.most) - std::get<Int256>(*bounds.least) + 2;
  if (statistics.distinct_count && Int256(*statistics.distinct_count) > room) return true;
  if (!trusts_signed_bounds_) return false;
  const std::optional<Scalar> least = Decode(statistics.signed_least);
  const std::optional<Scalar> most = Decode(statistics.signed_most);
  return (least && *least < *bounds.least) || (most && *most > *bounds.most);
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
