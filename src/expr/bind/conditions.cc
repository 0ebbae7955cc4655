#include <algorithm>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "column/text/utf8.h"
#include "expr/bind/binder.h"
#include "expr/evaluate.h"
#include "expr/functions/compare_columns.h"
#include "expr/functions/pattern_test.h"

namespace lakesift {
namespace {

// A constant keeps every digit here.
TermPtr ExactTerm(const Operand& operand) {
  const bool has_digits =
      operand.is_written() && std::holds_alternative<Decimal>(operand.constant.data);
  return has_digits ? ConstantTerm(LiteralColumn(operand.constant)) : operand.AsTerm();
}

// A leaf; or, when it reads no column, its value.
PredicatePtr Leaf(Predicate leaf) {
  const PredicatePtr predicate = MakeLeaf(std::move(leaf));
  return predicate->slots.empty() ? Constant(Evaluator().Run(*predicate, {}, 1).Get(0)) : predicate;
}

PredicatePtr Compare(const Operand& left, CompareOp op, const Operand& right, bool negated) {
  if (left.is_null() || right.is_null()) return Constant(false);
  // Text takes the type of the other side, so it belongs on the right.
  if (!left.term && (right.term || (left.text() != nullptr && right.text() == nullptr)))
    return Compare(right, Mirrored(op), left, negated);
  if (op == CompareOp::kNotEqual) return Compare(left, CompareOp::kEqual, right, !negated);

  const TermPtr term = ExactTerm(left);
  if (!right.term)
    return TestLeaf(
        term,
        ComparisonTest(term->type, op, PlaceIn(term->type, left, *right.node, right.constant)),
        negated);
  if (!CanCompare(term->type, right.term->type)) {
    FailType(*right.node,
             fmt::format("cannot compare {} with {}", left.Describe(), right.Describe()));
  }
  return Leaf({.kind = Predicate::Kind::kCompare,
               .negated = negated,
               .left = term,
               .right = right.term,
               .op = op});
}

void RequireFamily(const Operand& operand, Family family, std::string_view use,
                   std::string_view needs) {
  if (FamilyOf(operand.type()) != family)
    FailType(*operand.node, fmt::format("{} needs {}, not {}", use, needs, operand.Describe()));
}

std::string ConstantText(const Operand& operand, std::string_view use) {
  if (const std::string* text = operand.text()) return *text;
  if (const auto* binary = std::get_if<Binary>(&operand.constant.data)) return binary->bytes;
  FailType(*operand.node,
           fmt::format("{} needs constant text here, not {}", use, operand.Describe()));
}

PredicatePtr ListContains(const Operand& list, const Operand& item, bool negated) {
  const TermPtr term = list.AsTerm();
  if (term->type.id != TypeId::kList)
    FailType(*list.node, "list_contains needs a list, not " + list.Describe());
  if (item.term)
    FailType(*item.node, "list_contains needs a constant here, not " + item.Describe());
  const DataType& type = term->type.children[0].type;
  if (type.id == TypeId::kNull) return negated ? IsNull(list, true) : Constant(false);
  const ValueTestPtr test =
      ComparisonTest(type, CompareOp::kEqual, PlaceIn(type, list, *item.node, item.constant));
  return Leaf(
      {.kind = Predicate::Kind::kListContains, .negated = negated, .left = term, .test = test});
}

}  // namespace

PredicatePtr TestLeaf(TermPtr term, ValueTestPtr test, bool negated) {
  return Leaf({.kind = Predicate::Kind::kTest,
               .negated = negated,
               .left = std::move(term),
               .test = std::move(test)});
}

PredicatePtr IsNull(const Operand& operand, bool negated) {
  return Leaf({.kind = Predicate::Kind::kIsNull, .negated = negated, .left = operand.AsTerm()});
}

PredicatePtr Distinct(const Operand& left, const Operand& right, bool negated) {
  const PredicatePtr compared = Compare(left, CompareOp::kNotEqual, right, negated);
  if (negated) return AnyOf({compared, AllOf({IsNull(left, false), IsNull(right, false)})});
  return AnyOf({compared, AllOf({IsNull(left, false), IsNull(right, true)}),
                AllOf({IsNull(left, true), IsNull(right, false)})});
}

Placement PlaceIn(const DataType& type, const Operand& subject, const Syntax& node,
                  const Value& constant) {
  if (auto placement = Place(constant, type)) return std::move(*placement);
  const bool is_text = std::holds_alternative<std::string>(constant.data);
  const Family family = FamilyOf(type);
  const char* hint = "";
  if (family == Family::kBytes) hint = "; put text in single quotes";
  if (family == Family::kBytes && subject.node->kind == Syntax::Kind::kCall)
    hint = "; put text in single quotes, or CAST the other side";
  if (family == Family::kInstant) hint = "; write it as '2025-03-01' or '2025-03-01 12:30:00'";
  if (family == Family::kInstant && node.IsCall("-"))
    hint = "; put dates in quotes, as in '2025-03-01'";
  if (is_text && !subject.term) hint = "; a column's name goes in double quotes";
  FailType(node, fmt::format("cannot compare {} with {}{}", subject.Describe(), ToString(constant),
                             hint));
}

PredicatePtr Binder::Condition(const Syntax& node, bool negated) {
  CheckCancelled();
  if (TermPtr given = scope_.given ? scope_.given(node) : nullptr)
    return IsTrue({&node, std::move(given)}, negated);
  const auto beside = [&](size_t i) {
    return BindBeside(*node.operands[i], *node.operands[1 - i]);
  };
  switch (node.kind) {
    case Kind::kNot: return Condition(*node.operands[0], !negated);
    case Kind::kAnd:
    case Kind::kOr: {
      std::vector<PredicatePtr> parts;
      for (const SyntaxPtr& part : node.operands) parts.push_back(Condition(*part, negated));
      return (node.kind == Kind::kAnd) != negated ? AllOf(parts) : AnyOf(parts);
    }
    case Kind::kCompare: return Comparison(node, negated);
    case Kind::kIn: return In(node, negated);
    case Kind::kIsNull: return IsNull(BindAsText(*node.operands[0]), negated);
    case Kind::kDistinct: return Distinct(beside(0), beside(1), negated);
    case Kind::kLike:
    case Kind::kILike: return Like(node, negated);
    default: break;
  }
  if (PredicatePtr test = TestCall(node, negated)) return test;
  const Operand truth{.node = &node, .constant = true};
  const std::optional<Operand> part = VariantPart(node, nullptr, &truth);
  return IsTrue(part ? *part : BindOperand(node), negated);
}

PredicatePtr Binder::IsTrue(const Operand& value, bool negated) {
  if (!value.is_null()) RequireFamily(value, Family::kBool, "this place", "a condition");
  return Compare(value, CompareOp::kEqual, {.node = value.node, .constant = true}, negated);
}

PredicatePtr Binder::Comparison(const Syntax& node, bool negated) {
  if (node.operands[0]->IsCall(kTupleForm) &&
      (node.op == CompareOp::kEqual || node.op == CompareOp::kNotEqual))
    return TupleIn(node, negated != (node.op == CompareOp::kNotEqual));
  const Operand left = BindBeside(*node.operands[0], *node.operands[1]);
  const Operand right = BindBeside(*node.operands[1], *node.operands[0]);
  const auto is_written_null = [](const Operand& side) {
    return side.is_written() && side.is_null();
  };
  if (left.term ? is_written_null(right) : right.term && is_written_null(left)) {
    null_comparisons_.push_back(
        fmt::format("{} is never true, and neither is its negation; write IS NULL or IS NOT NULL",
                    ToString(node)));
  }
  return Compare(left, node.op, right, negated);
}

PredicatePtr Binder::In(const Syntax& node, bool negated) {
  if (node.operands[0]->IsCall(kTupleForm)) return TupleIn(node, negated);
  const Operand subject = BindBeside(*node.operands[0], *node.operands.back());
  const bool takes_constants = subject.term && !subject.is_null();
  std::vector<PredicatePtr> parts;
  std::vector<Placement> constants;
  bool has_null = false;
  const auto add_constant = [&](const Syntax& place, const Value& member) {
    if (constants.size() % 1024 == 0) CheckCancelled();
    has_null |= member.is_null();
    if (takes_constants && !member.is_null()) {
      constants.push_back(PlaceIn(subject.term->type, subject, place, member));
    } else {
      parts.push_back(
          Compare(subject, CompareOp::kEqual, {.node = &place, .constant = member}, negated));
    }
  };
  for (const SyntaxPtr& member : std::span(node.operands).subspan(1)) {
    if (const auto* list = std::get_if<Value::List>(&member->value.data)) {
      if (constants.size() < list->size()) constants.reserve(constants.size() + list->size());
      for (const Value& item : *list) add_constant(*member, item);
    } else if (const Operand bound = BindOperand(*member); bound.term) {
      parts.push_back(Compare(subject, CompareOp::kEqual, bound, negated));
    } else {
      add_constant(*member, bound.constant);
    }
  }
  if (has_null && subject.term && (negated || (constants.empty() && parts.size() == 1))) {
    null_comparisons_.push_back(
        fmt::format("{0} is compared with a list that holds NULL, {1}", ToString(*subject.node),
                    negated ? "so NOT IN is never true; take NULL out of the list"
                            : "which matches no row; write OR ... IS NULL for those"));
  }
  if (!constants.empty())
    parts.push_back(TestLeaf(subject.term, MembershipTest(subject.term->type, constants), negated));
  return negated ? AllOf(parts) : AnyOf(parts);
}

PredicatePtr Binder::Like(const Syntax& node, bool negated) {
  const bool fold_case = node.kind == Kind::kILike;
  const std::string_view use = fold_case ? "ILIKE" : "LIKE";
  const Operand subject = BindAsText(*node.operands[0]);
  const Operand pattern = BindOperand(*node.operands[1]);
  if (subject.is_null() || pattern.is_null()) return Constant(false);
  RequireFamily(subject, Family::kBytes, use, "a string");
  const std::string text = ConstantText(pattern, use);
  const std::string escape =
      node.operands.size() > 2 ? ConstantText(BindOperand(*node.operands[2]), "ESCAPE") : "";
  if (CountCharacters(escape) > 1)
    FailAt(*node.operands[2], ErrorKind::kInvalidArgument, "ESCAPE takes one character");
  const Syntax& call = *expansions_.emplace_back(MakeCall(node, std::string(use), {}));
  return TestLeaf((fold_case ? CallLibrary(call, "lower", {subject}) : subject).AsTerm(),
                  At(*pattern.node, [&] { return LikeTest(text, escape, fold_case); }), negated);
}

PredicatePtr Binder::TestCall(const Syntax& node, bool negated) {
  if (node.kind != Kind::kCall || std::ranges::count(kTestFunctions, node.names[0]) == 0)
    return nullptr;
  const std::string& name = node.names[0];
  const bool is_regex = name == "regexp_matches";
  const size_t least = name == "isnan" ? 1 : 2;
  const std::vector<Operand> arguments = Arguments(node, least, is_regex ? 3 : least);
  if (std::ranges::any_of(arguments, &Operand::is_null)) return Constant(false);
  const Operand& subject = arguments[0];
  const TermPtr term = subject.AsTerm();
  if (name == "isnan") {
    if (FamilyOf(term->type) == Family::kExact)
      return negated ? IsNull(subject, true) : Constant(false);
    RequireFamily(subject, Family::kFloat, name, "a number");
    return TestLeaf(term, NanTest(), negated);
  }
  const Operand& sought = arguments[1];
  if (name == "list_contains" || (name == "contains" && term->type.id == TypeId::kList))
    return ListContains(subject, sought, negated);
  if (sought.term && !is_regex) return IsTrue(CallLibrary(node, name, arguments), negated);
  RequireFamily(subject, Family::kBytes, name, "a string");
  std::string text = ConstantText(sought, name);
  if (arguments.size() > 2) {
    const std::string options = ConstantText(arguments[2], name);
    text = At(*arguments[2].node, [&] { return WithRegexOptions(text, options); });
  }
  const auto make_test = is_regex                ? RegexTest
                         : name == "starts_with" ? PrefixTest
                         : name == "ends_with"   ? SuffixTest
                                                 : ContainsTest;
  return TestLeaf(term, At(*sought.node, [&] { return make_test(text); }), negated);
}

}  // namespace lakesift
