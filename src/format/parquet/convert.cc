#include "format/parquet/convert.h"

#include "base/fail.h"
#include "column/calendar.h"
#include "column/numbers.h"
#include "column/type_traits.h"
#include "format/java_time.h"

namespace lakesift::parquet {
namespace {

template <typename To, typename ValueAt>
DenseValues Convert(size_t count, const ValueAt& value_at) {
  DenseValues out(DenseValues::Form::kFixed, sizeof(To));
  uint8_t* target = out.values.Extend(count * sizeof(To));
  for (size_t i = 0; i < count; ++i) Store(target + i * sizeof(To), static_cast<To>(value_at(i)));
  out.count = count;
  return out;
}

// Integers of the same value at another width.
template <typename ValueAt>
DenseValues Resized(size_t count, size_t width, const ValueAt& value_at) {
  switch (width) {
    case 1: return Convert<int8_t>(count, value_at);
    case 2: return Convert<int16_t>(count, value_at);
    case 4: return Convert<int32_t>(count, value_at);
    case 8: return Convert<int64_t>(count, value_at);
    case 16: return Convert<Int128>(count, value_at);
    default: return Convert<Int256>(count, value_at);
  }
}

// A big-endian number of 1 to 16 bytes, in padded memory.
Int128 LoadDecimal(const uint8_t* bytes, size_t size) {
  const UInt128 aligned =
      UInt128{LoadBigEndian<uint64_t>(bytes)} << 64 | LoadBigEndian<uint64_t>(bytes + 8);
  return static_cast<Int128>(aligned) >> (128 - 8 * size);
}

DenseValues DecimalsFromBytes(const DenseValues& stored, size_t width) {
  const bool is_fixed = stored.form == DenseValues::Form::kFixed;
  const uint8_t* fixed = stored.values.data();
  const size_t size = stored.width;
  if (is_fixed && size <= 8 && size <= width) {
    return Resized(stored.count, width, [=](size_t i) {
      return static_cast<int64_t>(LoadBigEndian<uint64_t>(fixed + i * size)) >> (64 - 8 * size);
    });
  }
  if (is_fixed && size <= 16 && size <= width) {
    return Resized(stored.count, width,
                   [=](size_t i) { return LoadDecimal(fixed + i * size, size); });
  }
  DenseValues out(DenseValues::Form::kFixed, width);
  const auto* ends = stored.values.as<int32_t>();
  for (; out.count < stored.count; ++out.count) {
    const size_t i = out.count;
    const auto value = Int256::FromBigEndian(
        is_fixed ? std::span(fixed + i * size, size)
                 : std::span(stored.data.data() + ends[i], ends[i + 1] - ends[i]));
    const auto bytes = value.value_or(0).ToLittleEndian();
    if (Int256::FromLittleEndian({bytes.data(), width}, true) != value)
      FailBadData("a decimal is too large for its type");
    out.values.Append(bytes.data(), width);
  }
  return out;
}

DenseValues InArrowLayout(DenseValues stored, const Leaf& leaf) {
  const size_t width = WidthOf(leaf.type);
  if (leaf.physical == Physical::kInt96) {
    return Convert<int64_t>(stored.count, [&](size_t i) {
      const auto timestamp = Int96ToTimestamp(stored.values.data() + 12 * i, leaf.type.unit);
      if (!timestamp) {
        FailBadData("{}", kInt96OutOfRange);
      }
      return *timestamp;
    });
  }
  if (leaf.physical == Physical::kInt32 && width != 4) {
    return Resized(stored.count, width,
                   [values = stored.values.as<int32_t>()](size_t i) { return values[i]; });
  }
  if (leaf.physical == Physical::kInt64 && width != 8) {
    return Resized(stored.count, width,
                   [values = stored.values.as<int64_t>()](size_t i) { return values[i]; });
  }
  if (leaf.physical >= Physical::kByteArray && IsDecimal(leaf.type.id))
    return DecimalsFromBytes(stored, width);
  return stored;
}

}  // namespace

DenseValues StoredValues(const Leaf& leaf) {
  if (leaf.physical == Physical::kBoolean) return {DenseValues::Form::kBits, 0};
  if (leaf.physical == Physical::kByteArray) return {DenseValues::Form::kOffsets, 0};
  return {DenseValues::Form::kFixed, leaf.width};
}

DenseValues ToArrowValues(DenseValues stored, const Leaf& leaf) {
  DenseValues values = InArrowLayout(std::move(stored), leaf);
  if (leaf.calendar) leaf.calendar->Rebase(leaf.type, values.values.data(), values.count);
  return values;
}

std::optional<int64_t> Int96ToTimestamp(const uint8_t* bytes, TimeUnit unit) {
  constexpr int64_t kJulianDayOf1970 = 2'440'588;
  const auto nanos = Load<int64_t>(bytes);
  const int64_t days = Load<int32_t>(bytes + 8) - kJulianDayOf1970;
  if (unit == TimeUnit::kNano) {
    const Int128 total = Int128{days} * kNanosPerDay + nanos;
    return total == static_cast<int64_t>(total) ? std::optional(static_cast<int64_t>(total))
                                                : std::nullopt;
  }
  // Spark finds the day in 64-bit microseconds, which overflow near the end of their range.
  // Wrapping the same way gives back the value that it was writing.
  const auto micros = static_cast<int64_t>(Int128{days} * (kNanosPerDay / 1000) +
                                           FloorDivided<int64_t>(nanos, 1000));
  return FloorDivided<int64_t>(micros, unit == TimeUnit::kMicro   ? 1
                                       : unit == TimeUnit::kMilli ? 1000
                                                                  : 1'000'000);
}

}  // namespace lakesift::parquet
