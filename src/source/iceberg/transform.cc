#include "source/iceberg/transform.h"

#include <bit>
#include <charconv>

#include "base/bits.h"
#include "base/text.h"
#include "column/calendar.h"
#include "column/type_traits.h"

namespace lakesift::iceberg {
namespace {

// MurmurHash3 for x86, with 32 bits and a seed of 0.
uint32_t Murmur3(std::span<const uint8_t> bytes) {
  const auto scrambled = [](uint32_t word) {
    return std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593;
  };
  uint32_t hash = 0;
  const size_t whole = bytes.size() / 4 * 4;
  for (size_t i = 0; i < whole; i += 4)
    hash = std::rotl(hash ^ scrambled(Load<uint32_t>(&bytes[i])), 13) * 5 + 0xE6546B64;
  uint32_t tail = 0;
  for (size_t i = whole; i < bytes.size(); ++i) tail |= uint32_t{bytes[i]} << (8 * (i - whole));
  hash ^= scrambled(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6B;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35;
  return hash ^ (hash >> 16);
}

uint32_t HashOf(const Scalar& value, const DataType& type) {
  if (const auto* text = std::get_if<std::string>(&value)) return Murmur3(AsBytes(*text));
  Int256 number = std::get<Int256>(value);
  if (type.unit == TimeUnit::kNano) number.FloorDivide(1000);
  const std::array<uint8_t, 32> bytes = number.ToLittleEndian();
  if (!IsDecimal(type.id)) return Murmur3(std::span(bytes).first(8));
  // In the fewest bytes that keep the sign, the highest first.
  const uint8_t padding = number.negative() ? 0xFF : 0;
  size_t size = bytes.size();
  while (size > 1 && bytes[size - 1] == padding && ((bytes[size - 2] ^ padding) & 0x80) == 0)
    --size;
  return Murmur3(AsBytes(std::string(bytes.rend() - size, bytes.rend())));
}

std::optional<int64_t> WholeOf(const std::optional<Scalar>& bound) {
  return bound ? std::optional(std::get<Int256>(*bound).ToInt64()) : std::nullopt;
}

}  // namespace

Transform::Transform(std::string_view name) {
  constexpr std::pair<std::string_view, Kind> kKinds[] = {
      {"void", Kind::kVoid},         {"identity", Kind::kIdentity}, {"bucket", Kind::kBucket},
      {"truncate", Kind::kTruncate}, {"year", Kind::kYear},         {"month", Kind::kMonth},
      {"day", Kind::kDay},           {"hour", Kind::kHour}};
  const size_t bracket = std::min(name.find('['), name.size());
  if (bracket < name.size()) std::from_chars(&name[bracket] + 1, name.data() + name.size(), width_);
  for (const auto& [known, kind] : kKinds) {
    const bool needs_width = kind == Kind::kBucket || kind == Kind::kTruncate;
    if (EqualsIgnoringCase(name.substr(0, bracket), known) && needs_width == (width_ > 0))
      kind_ = kind;
  }
}

std::optional<DataType> Transform::ResultType(const DataType& source) const {
  const Family family = FamilyOf(source);
  const auto only_if = [](bool applies, DataType type) {
    return applies ? std::optional(std::move(type)) : std::nullopt;
  };
  switch (kind_) {
    case Kind::kUnknown:
    case Kind::kVoid: return std::nullopt;
    case Kind::kIdentity: return only_if(!IsNested(family) && family != Family::kNull, source);
    case Kind::kBucket:
      return only_if(family == Family::kExact || family == Family::kBytes || IsTemporal(family),
                     {TypeId::kInt32});
    case Kind::kTruncate:
      return only_if(
          family == Family::kExact || source.id == TypeId::kString || source.id == TypeId::kBinary,
          source);
    case Kind::kHour: return only_if(source.id == TypeId::kTimestamp, {TypeId::kInt32});
    default: return only_if(family == Family::kInstant, {TypeId::kInt32});
  }
}

void Transform::Invert(const Bounds& values, const TableField& source,
                       FilePartition& partition) const {
  Bounds bounds = values;
  if (kind_ == Kind::kTruncate) {
    WidenTruncated(bounds);
  } else if (kind_ != Kind::kIdentity) {
    const std::optional<int64_t> first = WholeOf(values.least);
    const std::optional<int64_t> last = WholeOf(values.most);
    bounds.least = bounds.most = std::nullopt;
    if (first && last && kind_ == Kind::kBucket) {
      if (*first >= 0 && *last < width_)
        partition.buckets.push_back({source.id, BucketOf, width_, static_cast<uint32_t>(*first),
                                     static_cast<uint32_t>(*last)});
    } else if (first && last && *first >= INT32_MIN && *last <= INT32_MAX) {
      // Iceberg up to 0.10 numbered the periods before 1970 one too high.
      bounds.least = StartOf(*first <= 0 ? *first - 1 : *first, source.field.type);
      if (const std::optional<Int256> end = StartOf(*last + 1, source.field.type))
        bounds.most = *end - 1;
    }
  }
  partition.ranges.push_back({source.id, std::move(bounds)});
}

void Transform::WidenTruncated(Bounds& bounds) const {
  if (!bounds.most) {
    bounds.least.reset();
  } else if (auto* prefix = std::get_if<std::string>(&*bounds.most)) {
    // What follows all that start with it. A shorter one is the whole value.
    if (prefix->size() < width_) return;
    while (!prefix->empty() && prefix->back() == '\xFF') prefix->pop_back();
    prefix->empty() ? bounds.most.reset() : static_cast<void>(++prefix->back());
  } else {
    const Int256 start = std::get<Int256>(*bounds.most);
    bounds.most = start + (width_ - 1);
    // Truncating the least integers wraps around to the greatest.
    for (const Int256 most : {Int256(INT32_MAX), Int256(INT64_MAX)}) {
      if (start + width_ > most && (start <= most || bounds.least <= Scalar(most)))
        bounds.least.reset();
    }
  }
}

std::optional<Int256> Transform::StartOf(int64_t period, const DataType& type) const {
  const uint64_t ticks_per_day = kNanosPerDay / NanosPerTick(type);
  if (kind_ == Kind::kHour) return Int256(period).Times(ticks_per_day / 24);
  if (kind_ == Kind::kDay) return Int256(period).Times(ticks_per_day);
  Int256 years = period;
  const auto month = static_cast<unsigned>(kind_ == Kind::kMonth ? years.FloorDivide(12) : 0);
  const std::optional<int64_t> days = DaysFromDate({1970 + years.ToInt64(), month + 1, 1});
  return days ? std::optional(Int256(*days).Times(ticks_per_day)) : std::nullopt;
}

uint32_t BucketOf(const Scalar& value, const DataType& type, uint32_t count) {
  return (HashOf(value, type) & INT32_MAX) % count;
}

}  // namespace lakesift::iceberg
