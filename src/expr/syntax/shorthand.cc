#include "expr/syntax/shorthand.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "column/text/parse_value.h"

namespace lakesift {
namespace {

// An interval with months in it, which no type can hold.
struct MonthsAndRest {
  SyntaxPtr months;  // An integer.
  SyntaxPtr rest{};  // A duration, or null.
};

// Of a function such as to_hours.
std::optional<Interval> UnitOfMaker(const Syntax& node) {
  if (node.kind != Syntax::Kind::kCall || !node.names[0].starts_with("to_") ||
      node.operands.size() != 1)
    return std::nullopt;
  return ParseIntervalUnit(std::string_view{node.names[0]}.substr(3));
}

// Whether an operand is surely an interval, and no time that one is added to.
bool IsDurationAsWritten(const Syntax& node) {
  return std::holds_alternative<Duration>(node.value.data) || UnitOfMaker(node).has_value();
}

// Nothing unless `node` is constant text of an interval with months.
std::optional<MonthsAndRest> MonthsInText(const Syntax& node) {
  const auto* const text = std::get_if<std::string>(&node.value.data);
  const auto length = text != nullptr ? ParseInterval(Trim(*text)) : std::nullopt;
  if (!length || length->months == 0) return std::nullopt;
  return MonthsAndRest{
      MakeLiteral(node, length->months),
      length->nanos != 0 ? MakeLiteral(node, FromNanos<Duration>(length->nanos)) : nullptr};
}

// Nothing unless `node` is written as an interval with months.
std::optional<MonthsAndRest> SplitMonths(const Syntax& node) {
  const auto call = [&](const char* name, std::vector<SyntaxPtr> operands) {
    return MakeCall(node, name, std::move(operands));
  };
  if (const std::optional<Interval> unit = UnitOfMaker(node); unit && unit->months > 0) {
    if (unit->months == 1) return MonthsAndRest{node.operands[0]};
    return MonthsAndRest{call("*", {node.operands[0], MakeLiteral(node, unit->months)})};
  }
  if (node.kind == Syntax::Kind::kCast && node.type.id == TypeId::kDuration)
    return MonthsInText(*node.operands[0]);
  if (!node.IsCall("+") && !node.IsCall("-") && !node.IsCall("*")) return std::nullopt;
  const char* const op = node.names[0].c_str();
  const size_t count = node.operands.size();
  const auto left = count > 0 ? SplitMonths(*node.operands[0]) : std::nullopt;
  if (count == 1 && left)
    return MonthsAndRest{call(op, {left->months}), left->rest ? call(op, {left->rest}) : nullptr};
  if (count != 2) return std::nullopt;
  const auto right = SplitMonths(*node.operands[1]);
  if (!left && !right) return std::nullopt;
  if (node.IsCall("*")) {
    const MonthsAndRest& length = left ? *left : *right;
    const SyntaxPtr& factor = node.operands[left ? 1 : 0];
    return MonthsAndRest{call(op, {length.months, factor}),
                         length.rest ? call(op, {length.rest, factor}) : nullptr};
  }
  if (!(left && right) && !IsDurationAsWritten(*node.operands[left ? 1 : 0])) return std::nullopt;
  const MonthsAndRest a = left.value_or(MonthsAndRest{MakeLiteral(node, 0), node.operands[0]});
  const MonthsAndRest b = right.value_or(MonthsAndRest{MakeLiteral(node, 0), node.operands[1]});
  const SyntaxPtr no_time = MakeLiteral(node, Duration{});
  return MonthsAndRest{call(op, {a.months, b.months}),
                       call(op, {a.rest ? a.rest : no_time, b.rest ? b.rest : no_time})};
}

SyntaxPtr ExpandedSum(const Syntax& sum) {
  const bool subtracts = sum.IsCall("-");
  for (const size_t side : {1, 0}) {
    const auto length = SplitMonths(*sum.operands[side]);
    if (!length || (subtracts && side == 0)) continue;
    const SyntaxPtr months = subtracts ? MakeCall(sum, "-", {length->months}) : length->months;
    const SyntaxPtr moved = MakeCall(sum, "add_months", {sum.operands[1 - side], months});
    return length->rest ? MakeCall(sum, sum.names[0], {moved, length->rest}) : moved;
  }
  return nullptr;
}

SyntaxPtr ExpandedBucket(const Syntax& call) {
  auto width = SplitMonths(*call.operands[0]);
  if (!width) width = MonthsInText(*call.operands[0]);
  if (!width) return nullptr;
  if (width->rest) {
    FailAt(*call.operands[0], ErrorKind::kInvalidArgument,
           "a bucket is either of months or of a fixed length");
  }
  std::vector<SyntaxPtr> operands = call.operands;
  operands[0] = width->months;
  return MakeCall(call, "month_bucket", std::move(operands));
}

SyntaxPtr CastToDate(const Syntax& at, SyntaxPtr operand) {
  return MakeSyntax({.kind = Syntax::Kind::kCast,
                     .operands = {std::move(operand)},
                     .type = {TypeId::kDate32},
                     .source = at.source,
                     .position = at.position});
}

}  // namespace

SyntaxPtr Expanded(const Syntax& call) {
  const std::vector<SyntaxPtr>& operands = call.operands;
  const auto is = [&](std::string_view name, size_t count) {
    if (call.IsCall(name)) CheckArgumentCount(call, count, count);
    return call.IsCall(name);
  };
  if ((call.IsCall("+") || call.IsCall("-")) && operands.size() == 2) return ExpandedSum(call);
  if (call.IsCall("time_bucket") && !operands.empty()) return ExpandedBucket(call);
  if (const std::optional<Interval> unit = UnitOfMaker(call); unit && unit->months == 0)
    return MakeCall(call, "*", {MakeLiteral(call, FromNanos<Duration>(unit->nanos)), operands[0]});
  if (is("date_add", 2)) return MakeCall(call, "+", operands);
  if (is("array_contains", 2) || is("list_has", 2))
    return MakeCall(call, "list_contains", operands);
  if (is("ifnull", 2)) return MakeCall(call, "coalesce", operands);
  if (is("if", 3)) return MakeCall(call, kCaseForm, operands);
  if (is("try_strptime", 2)) return MakeCall(call, "try", {MakeCall(call, "strptime", operands)});
  if (is("date", 1)) return CastToDate(call, operands[0]);
  if (is("today", 0) || is("current_date", 0)) return CastToDate(call, MakeCall(call, "now", {}));
  if (is("current_timestamp", 0)) return MakeCall(call, "now", {});
  // A path is followed in one parse.
  if ((call.IsCall("->") || call.IsCall("->>")) && !operands.empty() && operands[0]->IsCall("->")) {
    std::vector<SyntaxPtr> steps = operands[0]->operands;
    steps.insert(steps.end(), operands.begin() + 1, operands.end());
    return MakeCall(call, call.names[0], std::move(steps));
  }
  return nullptr;
}

SyntaxPtr ClockCallNamed(const Syntax& column) {
  if (column.kind != Syntax::Kind::kColumn || column.names.size() != 1) return nullptr;
  std::string name = AsciiLowered(column.names[0]);
  if (name != "current_date" && name != "current_timestamp") return nullptr;
  return MakeCall(column, std::move(name), {});
}

bool ReadsClock(const Syntax& node) {
  return HasPart(node, [](const Syntax& part) {
    return part.IsCall("now") || part.IsCall("today") || part.IsCall("current_date") ||
           part.IsCall("current_timestamp");
  });
}

bool IsAggregate(const Syntax& node) {
  if (node.kind != Syntax::Kind::kCall) return false;
  const std::string_view name = node.names[0];
  return std::ranges::count(kAggregates, name.substr(0, name.find(kDistinctSuffix))) > 0;
}

void CheckArgumentCount(const Syntax& call, size_t least, size_t most) {
  if (call.operands.size() >= least && call.operands.size() <= most) return;
  const std::string count = least == most      ? Plural(least, "argument")
                            : most == SIZE_MAX ? "at least " + Plural(least, "argument")
                                               : fmt::format("{} to {} arguments", least, most);
  FailAt(call, ErrorKind::kInvalidArgument, fmt::format("{} takes {}", call.names[0], count));
}

}  // namespace lakesift
