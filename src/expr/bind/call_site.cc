#include "expr/bind/call_site.h"

#include <algorithm>

#include "base/fail.h"
#include "base/warning_log.h"
#include "expr/evaluate.h"
#include "expr/functions/cast.h"

namespace lakesift {
namespace {

Function CastFunction(const DataType& from, const DataType& to) {
  const auto kernel = [](Frame& frame) {
    uint64_t failures = 0;
    Column cast = Cast(frame.arguments[0], frame.type, CastMode::kRound, failures);
    if (failures > 0) {
      frame.failed = cast.ValidRows();
      frame.failed.Flip();
    }
    return cast;
  };
  return {.type = to,
          .kernel = kernel,
          .failure = fmt::format("could not be cast to {} and became null; if that is meant, "
                                 "write TRY_CAST",
                                 to.ToString()),
          .prove = [from, to](std::span<const Bounds> arguments) {
            return CastBounds(arguments[0], from, to, CastMode::kRound);
          }};
}

}  // namespace

Operand TermMaker::Make(const Syntax& node, Term term) const {
  const TermPtr made = MakeTerm(std::move(term));
  if (!made->slots.empty()) return {&node, made};
  WarningLog failures;
  const TermPtr folded = ConstantTerm(Evaluator(&failures).Values(*made, {}, 1));
  // As notes, which are said once however often this is bound.
  for (std::string& message : failures.Messages()) {
    if (warnings_ != nullptr) warnings_->Add(std::move(message));
  }
  if (IsNested(FamilyOf(folded->type)) && folded->constant.IsValid(0)) return {&node, folded};
  return {.node = &node, .constant = ValueAt(folded->constant, 0), .folded = folded};
}

Operand TermMaker::Call(const Syntax& node, std::string name, Function function,
                        std::vector<TermPtr> inputs) const {
  const bool warns = !is_quiet && !function.failure.empty();
  if (warns && name != "cast")
    function.failure += " and became null; if that is meant, write TRY(...)";
  return Make(node, {.kind = Term::Kind::kCall,
                     .type = function.type,
                     .name = std::move(name),
                     .function = std::make_shared<const Function>(std::move(function)),
                     .inputs = std::move(inputs),
                     .subject = warns ? ToString(node) : ""});
}

Operand TermMaker::Cast(const Syntax& node, const Operand& input, const DataType& type) const {
  TermPtr term = input.AsTerm();
  // A number keeps every digit that was written, unless it is to be shown as it was.
  if (input.is_written() && std::holds_alternative<Decimal>(input.constant.data) &&
      type.id != TypeId::kString)
    term = ConstantTerm(LiteralColumn(input.constant));
  const auto refuse = [&] {
    FailType(node, fmt::format("cannot cast {} to {}", input.Describe(), type.ToString()));
  };
  if (!CanCast(term->type, type)) refuse();
  Operand cast = Call(node, "cast", CastFunction(term->type, type), {term});
  if (cast.is_null() && !input.is_null() && !is_quiet) refuse();
  return cast;
}

Operand TermMaker::Converted(const Operand& input, const DataType& type) const {
  return input.type() == type ? input : Cast(*input.node, input, type);
}

void CallSite::Convert(size_t i, const DataType& type) {
  arguments_[i] = maker_.Converted(arguments_[i], type);
}

DataType CallSite::ConvertAll() {
  DataType common = CommonType(arguments_, name());
  for (size_t i = 0; i < size(); ++i) Convert(i, common);
  return common;
}

void CallSite::NeedText(size_t i) {
  if (type(i).id != TypeId::kString && !arguments_[i].is_null()) Refuse(i, "a string");
  Convert(i, {TypeId::kString});
}

void CallSite::NeedInteger(size_t i) {
  if (const DataType number = NeedNumber(i); !IsInteger(number.id) && number != HugeIntType())
    Refuse(i, "an integer");
  Convert(i, {TypeId::kInt64});
}

DataType CallSite::NeedNumber(size_t i) {
  Operand& argument = arguments_[i];
  if (auto number = argument.is_written() ? QuotedNumber(argument.constant) : std::nullopt)
    argument.constant = std::move(*number);
  DataType number = type(i);
  if (number.id == TypeId::kNull) number = {TypeId::kInt32};
  if (number.id == TypeId::kFloat16) number = {TypeId::kFloat32};
  if (FamilyOf(number) != Family::kExact && FamilyOf(number) != Family::kFloat)
    Refuse(i, number.id == TypeId::kString ? "a number, which CAST can make" : "a number");
  if (IsDecimal(number.id)) {
    const bool is_ordinary =
        number.precision <= 38 && number.scale >= 0 && number.scale <= number.precision;
    number = is_ordinary ? AsDecimal(number) : DataType{TypeId::kFloat64};
  }
  Convert(i, number);
  return number;
}

DataType CallSite::NeedTimestamp(size_t i, bool keeps_nanos) {
  const DataType own = type(i);
  if (FamilyOf(own) != Family::kInstant && arguments_[i].text() == nullptr &&
      !arguments_[i].is_null()) {
    Refuse(i, IsInteger(own.id) ? "a date or a timestamp, which to_timestamp or epoch_ms can make"
              : own.id == TypeId::kString ? "a date or a timestamp, which CAST or strptime can make"
                                          : "a date or a timestamp");
  }
  DataType timestamp{
      .id = TypeId::kTimestamp,
      .unit = keeps_nanos && own.unit == TimeUnit::kNano ? own.unit : TimeUnit::kMicro,
      .timezone = own.timezone};
  Convert(i, timestamp);
  if (!own.timezone.empty()) timestamp.timezone = "UTC";
  return timestamp;
}

std::string CallSite::ConstantText(size_t i) const {
  if (const std::string* text = arguments_[i].text()) return *text;
  Refuse(i, "constant text here");
}

int64_t CallSite::ConstantInteger(size_t i) {
  NeedInteger(i);
  if (arguments_[i].term || arguments_[i].is_null()) Refuse(i, "a constant here");
  return WholeAt(arguments_[i].AsTerm()->constant, 0).ToInt64();
}

void CallSite::Refuse(size_t i, std::string_view needs) const {
  const std::string use = name() == kItemForm ? "[]" : name();
  FailType(*arguments_[i].node,
           fmt::format("{} needs {}, not {}", use, needs, arguments_[i].Describe()));
}

void CallSite::Reject(size_t i, const std::string& message) const {
  FailAt(*arguments_[i].node, ErrorKind::kInvalidArgument, message);
}

}  // namespace lakesift
