#include "column/scalar.h"

#include <cmath>
#include <limits>

#include "column/type_traits.h"

namespace lakesift {

Int256 WholeAt(const Column& column, size_t row) {
  if (column.dictionary) return WholeAt(*column.dictionary, column.codes()[row]);
  if (column.type.id == TypeId::kBool) return GetBit(column.values.data(), row) ? 1 : 0;
  const size_t width = WidthOf(column.type);
  const uint8_t* value = column.values.data() + row * width;
  if (width == 32) return Int256::FromLittleEndian({value, width}, true);
  // Load wide, then shift the neighbours out.
  const size_t extra_bits = 128 - 8 * width;
  const UInt128 aligned = Load<UInt128>(value) << extra_bits;
  if (IsUnsigned(column.type.id)) return static_cast<Int128>(aligned >> extra_bits);
  return static_cast<Int128>(aligned) >> extra_bits;
}

double FloatAt(const Column& column, size_t row) {
  if (column.dictionary) return FloatAt(*column.dictionary, column.codes()[row]);
  if (column.type.id == TypeId::kFloat64) return column.values.as<double>()[row];
  if (column.type.id == TypeId::kFloat32) return column.values.as<float>()[row];
  return HalfToFloat(column.values.as<uint16_t>()[row]);
}

Scalar ScalarAt(const Column& column, size_t row) {
  if (column.dictionary) return ScalarAt(*column.dictionary, column.codes()[row]);
  const Family family = FamilyOf(column.type);
  if (family == Family::kBytes) return std::string(column.BytesAt(row));
  if (family == Family::kFloat) return FloatAt(column, row);
  return WholeAt(column, row);
}

float HalfToFloat(uint16_t half) {
  const int exponent = (half >> 10) & 0x1F;
  const int fraction = half & 0x3FF;
  float magnitude = 0;
  if (exponent == 0x1F) {
    magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  } else {
    const int significand = exponent == 0 ? fraction : fraction + 0x400;
    magnitude = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 25);
  }
  return (half & 0x8000) != 0 ? -magnitude : magnitude;
}

uint16_t HalfFromDouble(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7E00;
  if (magnitude >= 65520) return sign | 0x7C00;
  const int exponent = std::max(std::ilogb(magnitude), -14);
  // The significand's leading bit, and a carry out of it, add to the exponent field.
  const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | (((exponent + 14) << 10) + significand);
}

double RoundToWidth(double value, TypeId id) {
  if (id == TypeId::kFloat16) return HalfToFloat(HalfFromDouble(value));
  return id == TypeId::kFloat32 ? static_cast<float>(value) : value;
}

}  // namespace lakesift
