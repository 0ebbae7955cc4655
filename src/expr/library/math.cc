#include <algorithm>
#include <cmath>

#include "expr/functions/kernel.h"
#include "expr/library/library.h"

namespace lakesift {
namespace {

template <typename T, typename Compute>
std::function<Column(Frame&)> OfOne(Compute compute) {
  return [compute](Frame& frame) {
    return EachNumber<T>(frame, [compute, values = Numbers<T>(frame.arguments[0])](size_t row) {
      return compute(values[row]);
    });
  };
}

template <double (*kCompute)(double)>
Function OfDouble(CallSite& call) {
  call.NeedNumber(0);
  // The others may be a little off, and so out of order.
  const bool is_rounded_exactly = call.name() == "sqrt";
  return {{TypeId::kFloat64}, OfOne<double>(kCompute), is_rounded_exactly ? Always : nullptr};
}

double SquareRoot(double value) { return std::sqrt(value); }
double NaturalLog(double value) { return std::log(value); }
double DecimalLog(double value) { return std::log10(value); }
double BinaryLog(double value) { return std::log2(value); }
double Exponential(double value) { return std::exp(value); }

bool HasOneSign(std::span<const Bounds> arguments) {
  const Bounds& bounds = arguments[0];
  const Scalar zero = bounds.least && bounds.least->index() == 0 ? Scalar(Int256(0)) : Scalar(0.0);
  return bounds.least >= zero || bounds.most <= zero;
}

Function Magnitude(CallSite& call) {
  const DataType type = call.NeedNumber(0);
  if (FamilyOf(type) == Family::kFloat)
    return {type, OfOne<double>([](double value) { return std::fabs(value); }), HasOneSign};
  const auto of = []<typename T>(T) {
    return [](Frame& frame) {
      return TryEachNumber<T>(frame,
                              [values = Numbers<T>(frame.arguments[0])](size_t row, T& result) {
                                result = values[row];
                                return result >= 0 || CheckedSubtract(T{0}, result, result);
                              });
    };
  };
  if (FitsInt64(type)) return {type, of(int64_t{}), HasOneSign, kOverflowed};
  return {type, of(Int128{}), HasOneSign, kOverflowed};
}

Function Sign(CallSite& call) {
  call.NeedNumber(0);
  const auto kernel = [](Frame& frame) {
    return EachNumber<int64_t>(frame, [values = Numbers<double>(frame.arguments[0])](size_t row) {
      return (values[row] > 0 ? 1 : 0) - (values[row] < 0 ? 1 : 0);
    });
  };
  return {{TypeId::kInt8}, kernel};
}

Function IsFinite(CallSite& call) {
  call.NeedNumber(0);
  return {{TypeId::kBool}, [wants_infinite = call.name() == "isinf"](Frame& frame) {
            const Numbers<double> values(frame.arguments[0]);
            return BoolColumn(Bitmap::Where(frame.rows, [&](size_t row) {
              return wants_infinite ? std::isinf(values[row]) : std::isfinite(values[row]);
            }));
          }};
}

// floor, ceil and trunc.
Function WholeNumber(CallSite& call) {
  const DataType type = call.NeedNumber(0);
  const int direction = call.name() == "floor" ? -1 : call.name() == "trunc" ? 0 : 1;
  if (IsDecimal(type.id) || (IsInteger(type.id) && direction == 0)) {
    const auto whole = [direction, unit = WidePowerOfTen(type.scale)](Int128 value) {
      return value / unit + (value % unit * direction > 0 ? direction : 0);
    };
    return {IsDecimal(type.id) ? DecimalType(type.precision, 0) : type, OfOne<Int128>(whole),
            Always};
  }
  const auto whole = [direction](double value) {
    return direction < 0 ? std::floor(value) : direction > 0 ? std::ceil(value) : std::trunc(value);
  };
  return {type.id == TypeId::kFloat32 ? type : DataType{TypeId::kFloat64}, OfOne<double>(whole),
          Always};
}

Function RoundedFloat(CallSite& call, const DataType& type) {
  if (call.size() == 1)
    return {type, OfOne<double>([](double value) { return std::round(value); }), Always};
  call.NeedInteger(1);
  const auto kernel = [](Frame& frame) {
    const Numbers<double> values(frame.arguments[0]);
    const Numbers<double> places(frame.arguments[1]);
    double last = 0;
    double unit = 1;
    return EachNumber<double>(frame, [&](size_t row) {
      if (places[row] != last) unit = std::pow(10, std::fabs(last = places[row]));
      const double value = values[row];
      const double rounded =
          last < 0 ? std::round(value / unit) * unit : std::round(value * unit) / unit;
      return std::isfinite(rounded) ? rounded : last < 0 && std::isfinite(value) ? 0 : value;
    });
  };
  return {type, kernel};
}

Function Rounded(CallSite& call) {
  const DataType type = call.NeedNumber(0);
  if (FamilyOf(type) == Family::kFloat) return RoundedFloat(call, type);
  constexpr int64_t kMostDigits = 38;
  const auto places = static_cast<int>(std::clamp<int64_t>(
      call.size() > 1 ? call.ConstantInteger(1) : 0, -2 * kMostDigits, type.scale));
  const int dropped = type.scale - places;
  // Without a fraction to drop, a decimal needs a digit more for the carry.
  const int digits =
      type.precision + (type.scale == 0 && places < 0 && type.precision < kMostDigits ? 1 : 0);
  const DataType result = IsDecimal(type.id) ? DecimalType(digits, std::max(places, 0)) : type;
  if (dropped > kMostDigits) return {result, OfOne<Int128>([](Int128) { return 0; }), Always};
  const auto kernel = [unit = WidePowerOfTen(dropped),
                       zeros = WidePowerOfTen(std::max(-places, 0))](Frame& frame) {
    const Numbers<Int128> values(frame.arguments[0]);
    return TryEachNumber<Int128>(frame, [&](size_t row, Int128& rounded) {
      return CheckedMultiply(RoundDivided(values[row], unit), zeros, rounded);
    });
  };
  return {result, kernel, Always, kOverflowed};
}

constexpr LibraryEntry kMathEntries[] = {
    {"abs", 1, 1, Magnitude},
    {"sign", 1, 1, Sign},
    {"isfinite", 1, 1, IsFinite},
    {"isinf", 1, 1, IsFinite},
    {"round", 1, 2, Rounded},
    {"floor", 1, 1, WholeNumber},
    {"ceil", 1, 1, WholeNumber},
    {"ceiling", 1, 1, WholeNumber},
    {"trunc", 1, 1, WholeNumber},
    {"sqrt", 1, 1, OfDouble<SquareRoot>},
    {"ln", 1, 1, OfDouble<NaturalLog>},
    {"log", 1, 1, OfDouble<DecimalLog>},
    {"log10", 1, 1, OfDouble<DecimalLog>},
    {"log2", 1, 1, OfDouble<BinaryLog>},
    {"exp", 1, 1, OfDouble<Exponential>},
};

}  // namespace

std::span<const LibraryEntry> MathEntries() { return kMathEntries; }

}  // namespace lakesift
