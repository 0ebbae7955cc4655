#include "column/numbers.h"

#include <fmt/core.h>

#include <type_traits>

#include "column/gather.h"
#include "column/generate.h"
#include "column/scalar.h"
#include "column/text/parse_value.h"
#include "column/type_traits.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

template <typename From, typename To>
Bytes Converted(const Bytes& values, size_t count) {
  if (sizeof(From) == sizeof(To) && std::is_floating_point_v<From> == std::is_floating_point_v<To>)
    return values;
  return Generate<To>(
      count, [from = values.data()](size_t i) { return Load<From>(from + i * sizeof(From)); });
}

template <typename T>
Bytes FromStored(const Column& flat) {
  const auto convert = [&]<typename Signed>(Signed) {
    return IsUnsigned(flat.type.id)
               ? Converted<std::make_unsigned_t<Signed>, T>(flat.values, flat.length)
               : Converted<Signed, T>(flat.values, flat.length);
  };
  switch (WidthOf(flat.type)) {
    case 0:
      return Generate<T>(flat.length, [&](size_t i) {
        return flat.type.id == TypeId::kBool && GetBit(flat.values.data(), i) ? 1 : 0;
      });
    case 1: return convert(int8_t{});
    case 2: return convert(int16_t{});
    case 4: return convert(int32_t{});
    case 8: return convert(int64_t{});
    default: return Converted<Int128, T>(flat.values, flat.length);
  }
}

Bytes DoublesFromDecimals(const Column& flat) {
  // Within these, both numbers of the division are exact, so its result is the nearest double.
  constexpr Int128 kLargestExact = Int128{1} << 53;
  constexpr int kLargestExactScale = 22;
  const int scale = flat.type.scale;
  const bool has_exact_unit = scale >= 0 && scale <= kLargestExactScale;
  const double unit = has_exact_unit ? static_cast<double>(WidePowerOfTen(scale)) : 0;
  const Numbers<Int128> unscaled(flat);
  return Generate<double>(flat.length, [&](size_t i) {
    const Int128 value = unscaled[i];
    if (has_exact_unit && value >= -kLargestExact && value <= kLargestExact)
      return static_cast<double>(static_cast<int64_t>(value)) / unit;
    return ParseFloat(fmt::format("{}e{}", value, -scale), TypeId::kFloat64).value_or(0);
  });
}

template <typename T>
Bytes ValuesOf(const Column& flat) {
  if constexpr (std::is_same_v<T, double>) {
    if (flat.type.id == TypeId::kFloat64) return flat.values;
    if (flat.type.id == TypeId::kFloat32) return Converted<float, T>(flat.values, flat.length);
    if (flat.type.id == TypeId::kFloat16)
      return Generate<T>(flat.length, [&](size_t i) { return FloatAt(flat, i); });
    if (IsDecimal(flat.type.id)) return DoublesFromDecimals(flat);
  }
  return FromStored<T>(flat);
}

template <typename T>
void MarkMisfits(const DataType& type, const Bytes& values, Bitmap& misfits) {
  const Int256 most_held = static_cast<Int128>(~UInt128{0} >> (129 - 8 * sizeof(T)));
  const Int128 least = std::max(RangeOf(type).least, -most_held - 1).ToInt128();
  const UInt128 span =
      static_cast<UInt128>(std::min(RangeOf(type).most, most_held).ToInt128()) - least;
  if (sizeof(T) == sizeof(int64_t) && span == UINT64_MAX) return;
  Bitmap outside = Bitmap::Filled(misfits.size(), [&](uint64_t* mask) {
    sizeof(T) == sizeof(int64_t)
        ? simd::MarkInRange(values.data(), sizeof(T), misfits.size(), least, span, mask)
        : simd::MarkWideInRange(values.data(), misfits.size(), least, span, mask);
  });
  outside.Flip();
  misfits |= outside;
}

}  // namespace

template <typename T>
Numbers<T>::Numbers(const Column& column) : mask_(column.length == 1 ? 0 : SIZE_MAX) {
  if (!column.dictionary || column.dictionary->length > column.length) {
    values_ = ValuesOf<T>(Decoded(column));
    return;
  }
  const Bytes entries = ValuesOf<T>(*column.dictionary);
  values_ = Generate<T>(column.length, [from = entries.data(), codes = column.codes()](size_t i) {
    return Load<T>(from + codes[i] * sizeof(T));
  });
}

template <typename T>
Column NumberColumn(const DataType& type, Bytes values, Bitmap& misfits) {
  const size_t rows = misfits.size();
  if constexpr (std::is_same_v<T, double>) {
    if (type.id == TypeId::kFloat32) values = Converted<T, float>(values, rows);
    if (type.id == TypeId::kFloat16) {
      values =
          Generate<uint16_t>(rows, [&](size_t i) { return HalfFromDouble(values.as<T>()[i]); });
    }
  } else {
    MarkMisfits<T>(type, values, misfits);
    switch (WidthOf(type)) {
      case 0:
        values = Bitmap::Where(rows, [&](size_t i) { return values.as<T>()[i] != 0; }).Freeze();
        break;
      case 1: values = Converted<T, int8_t>(values, rows); break;
      case 2: values = Converted<T, int16_t>(values, rows); break;
      case 4: values = Converted<T, int32_t>(values, rows); break;
      case 8: values = Converted<T, int64_t>(values, rows); break;
      default: values = Converted<T, Int128>(values, rows);
    }
  }
  return {.type = type, .length = rows, .values = std::move(values)};
}

template class Numbers<int64_t>;
template class Numbers<Int128>;
template class Numbers<double>;
template Column NumberColumn<int64_t>(const DataType&, Bytes, Bitmap&);
template Column NumberColumn<Int128>(const DataType&, Bytes, Bitmap&);
template Column NumberColumn<double>(const DataType&, Bytes, Bitmap&);

bool FitsInt64(const DataType& type) { return WidthOf(type) <= 8 && type.id != TypeId::kUInt64; }

Int128 WidePowerOfTen(int exponent) { return Int256(1).TimesPowerOfTen(exponent).ToInt128(); }

// Clang's builtin for this needs a library that GCC's runtime lacks.
bool CheckedMultiplyLarge(Int128 a, Int128 b, Int128& product) {
  const auto magnitude = [](Int128 value) {
    return value < 0 ? 0 - static_cast<UInt128>(value) : static_cast<UInt128>(value);
  };
  product = static_cast<Int128>(static_cast<UInt128>(a) * static_cast<UInt128>(b));
  return a == 0 || magnitude(b) <= (~UInt128{0} >> 1) / magnitude(a);
}

}  // namespace lakesift
