#include <algorithm>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/text.h"
#include "column/builder.h"
#include "expr/bind/binder.h"
#include "expr/library/library.h"
#include "expr/syntax/shorthand.h"

namespace lakesift {
namespace {

// A condition used as a value is bound twice, so nesting them doubles the work at each level.
constexpr size_t kMaxConditionsAsValues = 8;

[[noreturn]] void FailUnknownFunction(const Syntax& call) {
  const std::string& name = call.names[0];
  const auto fail = [&](const std::string& message) {
    FailAt(call, ErrorKind::kInvalidArgument, message);
  };
  if (name == kTupleForm) fail("a tuple can only be compared, with IN, = or !=");
  if (name == "to_months") {
    FailType(call,
             "months and years have no fixed length, so such an interval can only be added to a "
             "date or a timestamp, or be the width of a time_bucket");
  }
  if (name == "median" || name.starts_with("quantile") || name.starts_with("stddev"))
    fail(fmt::format("there is no function '{}'; the aggregates are count, min, max, sum and avg",
                     name));
  if (IsAggregate(call))
    fail(fmt::format("{} is an aggregate, which goes among those of a summary", ToString(call)));
  std::vector<std::string_view> known = LibraryNames();
  known.insert(known.end(), std::begin(kTestFunctions), std::end(kTestFunctions));
  known.insert(known.end(), std::begin(kAggregates), std::end(kAggregates));
  known.insert(known.end(), {"coalesce", "date", "if", "ifnull", "now", "today", "try", "try_cast",
                             "try_strptime"});
  std::erase_if(known, [](std::string_view one) { return !IsNameCharacter(one[0]); });
  const std::string_view nearest = std::ranges::min(known, {}, [&](std::string_view one) {
    return std::pair(EditDistance(one, name), !one.starts_with(name[0]));
  });
  FailAt(call, ErrorKind::kInvalidArgument,
         fmt::format("there is no function '{}'; {}", name,
                     EditDistance(nearest, name) <= name.size() / 3 + 1
                         ? fmt::format("did you mean '{}'?", nearest)
                         : fmt::format("the nearest is '{}'", nearest)));
}

}  // namespace

Operand Binder::BindOperand(const Syntax& node) {
  if (node.kind == Kind::kLiteral) return {.node = &node, .constant = node.value};
  if (TermPtr given = scope_.given ? scope_.given(node) : nullptr) return {&node, std::move(given)};
  if (std::optional<Operand> part = VariantPart(node)) return std::move(*part);
  if (node.kind == Kind::kColumn) {
    const size_t slot = At(node, [&] { return SlotOf(node); });
    return {&node, ColumnTerm(slot, PlainType(scope_.slots.field(slot).type))};
  }
  if (node.kind == Kind::kCall && std::ranges::count(kTestFunctions, node.names[0]) == 0)
    return Call(node);
  if (node.kind != Kind::kCast) return Truth(node);
  const Syntax& source = *node.operands[0];
  const DataType type = PlainType(node.type);
  if (!IsNested(FamilyOf(type))) {
    if (const std::optional<Operand> part = VariantPart(source, &type)) return {&node, part->term};
  }
  // A number or a time in JSON may be in quotes.
  const bool unquotes =
      (source.IsCall("->") || source.IsCall("json_extract")) && !IsString(node.type.id);
  const Operand input = BindOperand(
      unquotes ? *expansions_.emplace_back(MakeCall(source, "->>", source.operands)) : source);
  if (IsNested(FamilyOf(type)))
    FailType(node, fmt::format("cannot cast {} to {}", input.Describe(), type.ToString()));
  const auto cast = [&] { return maker_.Cast(node, input, type); };
  return node.names.empty() ? cast() : Quietly(node, cast);
}

size_t Binder::SlotOf(const Syntax& column) {
  try {
    return scope_.slots.Add(column.names);
  } catch (const Error& error) {
    const bool may_mean_text = column.source && column.names.size() == 1 &&
                               (*column.source)[column.position] == '"' &&
                               !scope_.slots.Has(column.names[0]);
    if (!may_mean_text) throw;
    Fail(error.kind(), "{} (double quotes name a column; write text as {})", error.what(),
         Quote(column.names[0], '\''));
  }
}

Operand Binder::Truth(const Syntax& node) {
  if (++conditions_as_values_ > kMaxConditionsAsValues) {
    FailAt(node, ErrorKind::kInvalidArgument,
           fmt::format("conditions used as values nest more than {} deep", kMaxConditionsAsValues));
  }
  Term truth{.kind = Term::Kind::kTruth,
             .type = {TypeId::kBool},
             .conditions = {Condition(node, false), Condition(node, true)}};
  --conditions_as_values_;
  return maker_.Make(node, std::move(truth));
}

Operand Binder::Choice(const Syntax& node) {
  const bool is_case = node.IsCall(kCaseForm);
  const size_t count = node.operands.size();
  if (count == 0 || (is_case && count % 2 == 0))
    FailAt(node, ErrorKind::kInvalidArgument, node.names[0] + " lacks an argument");
  Term choice{.kind = is_case ? Term::Kind::kCase : Term::Kind::kCoalesce};
  std::vector<Operand> values;
  for (size_t i = 0; i < count; ++i) {
    if (is_case && i + 1 < count)
      choice.conditions.push_back(Condition(*node.operands[i++], false));
    values.push_back(BindOperand(*node.operands[i]));
  }
  choice.type = CommonType(values, is_case ? "CASE" : "coalesce");
  if (choice.type.id == TypeId::kNull) return {&node};
  for (const Operand& value : values)
    choice.inputs.push_back(maker_.Converted(value, choice.type).AsTerm());
  return maker_.Make(node, std::move(choice));
}

Operand Binder::Quietly(const Syntax& node, const std::function<Operand()>& bind) {
  const bool was_quiet = std::exchange(maker_.is_quiet, true);
  Operand operand = bind();
  maker_.is_quiet = was_quiet;
  operand.node = &node;
  return operand;
}

Operand Binder::Call(const Syntax& node) {
  CheckCancelled();
  if (SyntaxPtr expansion = Expanded(node)) {
    Operand operand = BindOperand(*expansions_.emplace_back(std::move(expansion)));
    operand.node = &node;
    return operand;
  }
  const std::string& name = node.names[0];
  if (name == kCaseForm || name == "coalesce") return Choice(node);
  if (name == "try") return Quietly(node, [&] { return Arguments(node, 1, 1)[0]; });
  if (name == "now") {
    Arguments(node, 0, 0);
    scope_.reads_clock = true;
    return maker_.Cast(node, {.node = &node, .constant = scope_.now},
                       {.id = TypeId::kTimestamp, .unit = TimeUnit::kMicro, .timezone = "UTC"});
  }
  const LibraryEntry* const entry = FindInLibrary(name);
  if (entry == nullptr) FailUnknownFunction(node);
  return CallLibrary(node, name, Arguments(node, entry->least_arguments, entry->most_arguments));
}

Operand Binder::CallLibrary(const Syntax& node, std::string_view name,
                            std::vector<Operand> arguments) {
  const bool has_null = std::ranges::any_of(arguments, &Operand::is_null);
  CallSite site(node, std::move(arguments), maker_);
  Function function;
  try {
    function = FindInLibrary(name)->choose(site);
  } catch (const Error& error) {
    // NULL stands for any argument, even for one that would have chosen the type.
    if (!has_null || error.kind() != ErrorKind::kTypeMismatch) throw;
  }
  if (function.type.id == TypeId::kNull || (has_null && !function.sees_nulls))
    return {.node = &node, .folded = ConstantTerm(NullColumn(function.type, 1))};
  std::vector<TermPtr> inputs;
  for (const Operand& argument : site.arguments()) inputs.push_back(argument.AsTerm());
  return maker_.Call(node, std::string(name), std::move(function), std::move(inputs));
}

std::vector<Operand> Binder::Arguments(const Syntax& call, size_t least, size_t most) {
  CheckArgumentCount(call, least, most);
  std::vector<Operand> arguments;
  for (const SyntaxPtr& operand : call.operands) arguments.push_back(BindOperand(*operand));
  return arguments;
}

}  // namespace lakesift
