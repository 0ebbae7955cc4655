#include <algorithm>
#include <cmath>

#include "expr/functions/kernel.h"
#include "expr/library/library.h"

namespace lakesift {
namespace {

constexpr int kMostDigits = 38;
constexpr const char* kUndefined = "overflowed or had a divisor of zero";

// `compute(a, b, result)` returns whether there is a result.
template <typename T, typename Compute>
auto OfTwo(Compute compute) {
  return [compute](Frame& frame) {
    return TryEachNumber<T>(
        frame, [compute, a = Numbers<T>(frame.arguments[0]), b = Numbers<T>(frame.arguments[1])](
                   size_t row, T& result) { return compute(a[row], b[row], result); });
  };
}

// `compute` is generic.
template <typename Compute>
std::function<Column(Frame&)> OfTwoExact(const DataType& type, Compute compute) {
  if (FitsInt64(type)) return OfTwo<int64_t>(compute);
  return OfTwo<Int128>(compute);
}

template <typename Compute>
std::function<Column(Frame&)> OfTwoFloats(Compute compute) {
  return [compute](Frame& frame) {
    const Numbers<double> left(frame.arguments[0]);
    const Numbers<double> right(frame.arguments[1]);
    const auto* const a = left.bytes().as<double>();
    const auto* const b = right.bytes().as<double>();
    if (frame.arguments[0].length < frame.rows)
      return EachNumber<double>(frame, [&](size_t row) { return compute(a[0], right[row]); });
    // The compiler turns these two into vector instructions.
    if (frame.arguments[1].length < frame.rows)
      return EachNumber<double>(frame,
                                [=, one = b[0]](size_t row) { return compute(a[row], one); });
    return EachNumber<double>(frame, [=](size_t row) { return compute(a[row], b[row]); });
  };
}

bool HasTime(const CallSite& call) {
  return IsTemporal(call.family(0)) || IsTemporal(call.family(call.size() - 1));
}

// What both are computed in. Decimals stay as they are, since each operator has its own rule.
DataType NumberType(CallSite& call) {
  const DataType left = call.NeedNumber(0);
  const DataType right = call.NeedNumber(1);
  DataType type = CommonType(call.arguments(), call.name());
  if (FamilyOf(type) == Family::kFloat) {
    // To a double, kernels convert for themselves.
    if (type.id == TypeId::kFloat32) call.ConvertAll();
  } else if (IsInteger(type.id) && type != left && type != right) {
    type = {TypeId::kInt64};
  }
  return type;
}

bool HasConstantDivisor(std::span<const Bounds> arguments) {
  const auto* real = arguments[1].least ? std::get_if<double>(&*arguments[1].least) : nullptr;
  return arguments[1].least == arguments[1].most && (real == nullptr || *real != 0);
}

// Gives `compute` both decimals at one scale.
template <typename Compute>
auto AtScale(const CallSite& call, int scale, Compute compute) {
  return OfTwo<Int128>(
      [compute, left = WidePowerOfTen(scale - call.type(0).scale),
       right = WidePowerOfTen(scale - call.type(1).scale)](Int128 a, Int128 b, Int128& result) {
        return CheckedMultiply(a, left, a) && CheckedMultiply(b, right, b) && compute(a, b, result);
      });
}

Function Negation(CallSite& call) {
  const DataType type = call.NeedNumber(0);
  call.arguments().push_back({.node = call[0].node, .constant = -1});
  if (FamilyOf(type) == Family::kFloat) return {type, OfTwoFloats(std::multiplies()), Always};
  const auto multiply = [](auto a, auto b, auto& result) { return CheckedMultiply(a, b, result); };
  return {type, OfTwoExact(type, multiply), Always, kOverflowed};
}

Function Sum(CallSite& call) {
  if (HasTime(call)) return TimeArithmetic(call);
  if (call.size() == 1) return Negation(call);
  const bool subtracts = call.name() == "-";
  const DataType type = NumberType(call);
  if (FamilyOf(type) == Family::kFloat)
    return {type, subtracts ? OfTwoFloats(std::minus()) : OfTwoFloats(std::plus()), Always};
  if (FitsInt64(type)) return SumOfStored(type, subtracts);
  const auto add = [subtracts](Int128 a, Int128 b, Int128& result) {
    return subtracts ? CheckedSubtract(a, b, result) : CheckedAdd(a, b, result);
  };
  return {IsDecimal(type.id) ? DecimalType(std::min(type.precision + 1, kMostDigits), type.scale)
                             : type,
          AtScale(call, type.scale, add), Always, kOverflowed};
}

DataType ProductType(const CallSite& call) {
  constexpr int kShortDigits = 18;
  const DataType left = AsDecimal(call.type(0));
  const DataType right = AsDecimal(call.type(1));
  const int scale = left.scale + right.scale;
  if (scale > kMostDigits) call.Refuse(1, "fewer digits after the point; a product has at most 38");
  // DuckDB keeps a product within 64 bits where both factors are.
  const bool stays_short =
      std::max(left.precision, right.precision) <= kShortDigits && scale < kShortDigits;
  return DecimalType(
      std::min(left.precision + right.precision, stays_short ? kShortDigits : kMostDigits), scale);
}

Function Product(CallSite& call) {
  if (HasTime(call)) return TimeArithmetic(call);
  DataType type = NumberType(call);
  if (FamilyOf(type) == Family::kFloat) return {type, OfTwoFloats(std::multiplies()), Always};
  if (IsDecimal(type.id))
    type = IsDecimal(call.type(0).id) || IsDecimal(call.type(1).id) ? ProductType(call) : type;
  const auto multiply = [](auto a, auto b, auto& result) { return CheckedMultiply(a, b, result); };
  return {type, OfTwoExact(type, multiply), Always, kOverflowed};
}

Function Quotient(CallSite& call) {
  if (HasTime(call)) return TimeArithmetic(call);
  const DataType type = NumberType(call);
  return {type.id == TypeId::kFloat32 ? type : DataType{TypeId::kFloat64},
          OfTwoFloats(std::divides()), HasConstantDivisor};
}

Function WholeQuotient(CallSite& call) {
  const DataType type = NumberType(call);
  if (IsInteger(type.id) || type == HugeIntType()) {
    const auto divide = []<typename T>(T a, T b, T& result) {
      if (b == -1) return CheckedSubtract(T{0}, a, result);
      if (b != 0) result = a / b;
      return b != 0;
    };
    return {type, OfTwoExact(type, divide), HasConstantDivisor, kUndefined};
  }
  // As in DuckDB, only integers are rounded.
  const auto divide = [](double a, double b, double& result) {
    result = a / b;
    return b != 0;
  };
  return {type.id == TypeId::kFloat32 ? type : DataType{TypeId::kFloat64}, OfTwo<double>(divide),
          HasConstantDivisor, kUndefined};
}

Function Remainder(CallSite& call) {
  const DataType type = NumberType(call);
  if (FamilyOf(type) == Family::kFloat)
    return {type, OfTwoFloats([](double a, double b) { return std::fmod(a, b); })};
  const auto rest = []<typename T>(T a, T b, T& result) {
    if (b != 0 && b != -1) result = a % b;
    return b != 0;
  };
  if (FitsInt64(type)) return {type, OfTwo<int64_t>(rest), nullptr, kUndefined};
  return {type, AtScale(call, type.scale, rest), nullptr, kUndefined};
}

Function Power(CallSite& call) {
  call.NeedNumber(0);
  call.NeedNumber(1);
  return {{TypeId::kFloat64}, OfTwoFloats([](double a, double b) { return std::pow(a, b); })};
}

constexpr LibraryEntry kArithmeticEntries[] = {
    {"+", 2, 2, Sum},
    {"-", 1, 2, Sum},
    {"*", 2, 2, Product},
    {"/", 2, 2, Quotient},
    {"//", 2, 2, WholeQuotient},
    {"%", 2, 2, Remainder},
    {"mod", 2, 2, Remainder},
    {"^", 2, 2, Power},
    {"**", 2, 2, Power},
    {"pow", 2, 2, Power},
    {"power", 2, 2, Power},
};

}  // namespace

Function SumOfStored(DataType type, bool subtracts) {
  Function sum{std::move(type), nullptr, Always, kOverflowed};
  if (subtracts) {
    sum.kernel = OfTwo<int64_t>(
        [](int64_t a, int64_t b, int64_t& result) { return CheckedSubtract(a, b, result); });
  } else {
    sum.kernel = OfTwo<int64_t>(
        [](int64_t a, int64_t b, int64_t& result) { return CheckedAdd(a, b, result); });
  }
  return sum;
}

std::span<const LibraryEntry> ArithmeticEntries() { return kArithmeticEntries; }

}  // namespace lakesift
