#pragma once

#include <cmath>

#include "column/column.h"

// Arithmetic is written for three types only: int64_t, Int128 and double. These convert columns to
// them and back.
namespace lakesift {

// The values of a flat column of at most 16 bytes each. As integers they are as stored, in ticks or
// unscaled, and must fit; as doubles they are what they mean. Those of null rows are anything. A
// column of one row has its value at every row.
template <typename T>
class Numbers {
 public:
  explicit Numbers(const Column& column);

  T operator[](size_t row) const { return Load<T>(values_.data() + (row & mask_) * sizeof(T)); }
  const Bytes& bytes() const { return values_; }

 private:
  Bytes values_;
  size_t mask_;
};

// A column without nulls, of a value for each bit of `misfits`, where it marks those that `type`
// cannot hold.
template <typename T>
Column NumberColumn(const DataType& type, Bytes values, Bitmap& misfits);

// Whether int64_t holds every stored value of a whole type.
bool FitsInt64(const DataType& type);

// Requires 0 <= exponent <= 38.
Int128 WidePowerOfTen(int exponent);

// These return whether the result fits.
template <typename T>
bool CheckedAdd(T a, T b, T& sum) {
  return !__builtin_add_overflow(a, b, &sum);
}
template <typename T>
bool CheckedSubtract(T a, T b, T& difference) {
  return !__builtin_sub_overflow(a, b, &difference);
}
inline bool CheckedMultiply(int64_t a, int64_t b, int64_t& product) {
  return !__builtin_mul_overflow(a, b, &product);
}
bool CheckedMultiplyLarge(Int128 a, Int128 b, Int128& product);
inline bool CheckedMultiply(Int128 a, Int128 b, Int128& product) {
  const auto short_a = static_cast<int64_t>(a);
  const auto short_b = static_cast<int64_t>(b);
  if (short_a != a || short_b != b) return CheckedMultiplyLarge(a, b, product);
  product = Int128{short_a} * short_b;
  return true;
}

// Halves go to the even neighbour.
inline bool RoundToInt64(double value, int64_t& whole) {
  const double rounded = std::nearbyint(value);
  const bool fits = rounded >= -0x1p63 && rounded < 0x1p63;
  if (fits) whole = static_cast<int64_t>(rounded);
  return fits;
}

// These three require a divisor above 0.
template <typename T>
constexpr T FloorDivided(T value, T divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
template <typename T>
constexpr T FloorRemainder(T value, T divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}
// Halves go away from zero.
template <typename T>
constexpr T RoundDivided(T value, T divisor) {
  const T rest = value % divisor;
  return value / divisor + (rest >= divisor - divisor / 2 ? 1 : 0) -
         (-rest >= divisor - divisor / 2 ? 1 : 0);
}

}  // namespace lakesift
