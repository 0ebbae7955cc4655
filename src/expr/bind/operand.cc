#include "expr/bind/operand.h"

#include <algorithm>

#include "base/fail.h"
#include "column/gather.h"
#include "column/type_traits.h"

namespace lakesift {
namespace {

constexpr int kMostDigits = 38;

DataType CommonInteger(const DataType& a, const DataType& b) {
  if (IsUnsigned(a.id) == IsUnsigned(b.id)) return WidthOf(a) >= WidthOf(b) ? a : b;
  const DataType& with_sign = IsUnsigned(a.id) ? b : a;
  const DataType& without = IsUnsigned(a.id) ? a : b;
  if (WidthOf(with_sign) > WidthOf(without)) return with_sign;
  constexpr TypeId kWider[] = {TypeId::kInt16, TypeId::kInt32, TypeId::kInt64};
  return without.id == TypeId::kUInt64 ? HugeIntType()
                                       : DataType{kWider[std::countr_zero(WidthOf(without))]};
}

DataType CommonNumber(const DataType& a, const DataType& b) {
  if (a.id == TypeId::kFloat64 || b.id == TypeId::kFloat64) return {TypeId::kFloat64};
  if (FamilyOf(a) == Family::kFloat || FamilyOf(b) == Family::kFloat) return {TypeId::kFloat32};
  if (IsInteger(a.id) && IsInteger(b.id)) return CommonInteger(a, b);
  const DataType left = AsDecimal(a);
  const DataType right = AsDecimal(b);
  const int scale = std::max(left.scale, right.scale);
  const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
  const int most = std::max({kMostDigits, left.precision, right.precision});
  return DecimalType(std::min(whole + scale, most), scale);
}

DataType CommonTemporal(const DataType& a, const DataType& b) {
  if (FamilyOf(a) == Family::kInstant && a.id != TypeId::kTimestamp && b.id != TypeId::kTimestamp)
    return {TypeId::kDate32};
  DataType finer = NanosPerTick(a) <= NanosPerTick(b) ? a : b;
  if (finer.id == TypeId::kDate64) finer = {TypeId::kTimestamp, TimeUnit::kMilli};
  if (!a.timezone.empty() || !b.timezone.empty()) finer.timezone = "UTC";
  return finer;
}

std::optional<DataType> CommonOfTwo(const DataType& a, const DataType& b) {
  if (a == b || b.id == TypeId::kNull) return a;
  if (a.id == TypeId::kNull) return b;
  const auto is_number = [](const DataType& type) {
    return FamilyOf(type) == Family::kExact || FamilyOf(type) == Family::kFloat;
  };
  if (is_number(a) && is_number(b)) return CommonNumber(a, b);
  if (FamilyOf(a) != FamilyOf(b)) return std::nullopt;
  if (IsTemporal(FamilyOf(a))) return CommonTemporal(a, b);
  if (FamilyOf(a) == Family::kBytes) return DataType{TypeId::kBinary};
  if (a.id != TypeId::kList || b.id != TypeId::kList) return std::nullopt;
  const std::optional<DataType> item = CommonOfTwo(a.children[0].type, b.children[0].type);
  return item ? std::optional(ListType({a.children[0].name, *item})) : std::nullopt;
}

bool FitsAsWritten(const Operand& constant, const DataType& type) {
  if (type.id == TypeId::kNull || IsNested(FamilyOf(type))) return false;
  if (constant.text() != nullptr) return true;
  if (!IsInteger(type.id) || constant.is_null()) return false;
  const TermPtr term = constant.AsTerm();
  if (!IsInteger(term->type.id) && term->type != HugeIntType()) return false;
  const Int256 value = WholeAt(term->constant, 0);
  return value >= RangeOf(type).least && value <= RangeOf(type).most;
}

}  // namespace

TermPtr Operand::AsTerm() const {
  if (term || folded) return term ? term : folded;
  if (std::holds_alternative<Value::List>(constant.data))
    FailType(*node, "a list can only follow IN");
  Column single = TypedLiteralColumn(constant);
  if (single.type.id == TypeId::kTimestamp) single.type.timezone = node->type.timezone;
  return ConstantTerm(single);
}

std::string Operand::Describe() const {
  return term ? fmt::format("{} ({})", ToString(*node), term->type.ToString()) : ToString(constant);
}

TermPtr ConstantTerm(const Column& single) {
  return MakeTerm(
      {.kind = Term::Kind::kConstant, .type = single.type, .constant = DecodedDeeply(single)});
}

DataType HugeIntType() { return DecimalType(kMostDigits, 0); }

DataType AsDecimal(const DataType& exact) {
  if (IsDecimal(exact.id)) return DecimalType(exact.precision, exact.scale);
  return DecimalType(static_cast<int>(RangeOf(exact).most.ToString().size()), 0);
}

DataType CommonType(std::span<const Operand> operands, std::string_view use) {
  DataType common;
  const Operand* first = nullptr;
  // Terms go first and text last, since each may fit what came before.
  const auto turn_of = [](const Operand& operand) {
    return !operand.is_written() ? 0 : operand.text() == nullptr ? 1 : 2;
  };
  for (const int turn : {0, 1, 2}) {
    for (const Operand& operand : operands) {
      if (turn_of(operand) != turn || (turn > 0 && FitsAsWritten(operand, common))) continue;
      const std::optional<DataType> both = CommonOfTwo(common, operand.type());
      if (!both && first != nullptr) {
        FailType(*operand.node, fmt::format("{} cannot mix {} with {}; CAST one of them", use,
                                            first->Describe(), operand.Describe()));
      }
      if (common.id == TypeId::kNull) first = &operand;
      common = both.value_or(common);
    }
  }
  return common;
}

void FailType(const Syntax& node, const std::string& message) {
  FailAt(node, ErrorKind::kTypeMismatch, message);
}

}  // namespace lakesift
