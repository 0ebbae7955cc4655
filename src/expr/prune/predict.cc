#include "expr/prune/predict.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "column/type_traits.h"
#include "expr/functions/function.h"
#include "expr/prune/shortlist.h"

namespace lakesift {
namespace {

using Kind = Predicate::Kind;

bool IsJunction(const Predicate& predicate) {
  return predicate.kind == Kind::kAnd || predicate.kind == Kind::kOr;
}

// Only where the bounds tell which input every row takes.
Bounds BoundsOfChoice(const Term& choice, const std::function<Bounds(size_t)>& bounds_of) {
  for (size_t i = 0; i + 1 < choice.inputs.size(); ++i) {
    if (choice.kind == Term::Kind::kCoalesce) {
      Bounds bounds = BoundsOfTerm(*choice.inputs[i], bounds_of);
      if (!bounds.may_have_null) return bounds;
      if (bounds.may_have_value || bounds.may_have_nan) return {};
    } else if (const Verdict verdict = Judge(*choice.conditions[i], bounds_of);
               verdict.some_may_pass) {
      return verdict.some_may_fail ? Bounds() : BoundsOfTerm(*choice.inputs[i], bounds_of);
    }
  }
  return BoundsOfTerm(*choice.inputs.back(), bounds_of);
}

// Two terms of one type whose bounds do not meet compare alike in every row.
Verdict JudgeComparison(const Bounds& left, CompareOp op, const Bounds& right) {
  const bool is_below = left.most && right.least && *left.most < *right.least;
  const bool is_above = left.least && right.most && *left.least > *right.most;
  if (!is_below && !is_above) return {};
  const CompareOp strict = is_below ? CompareOp::kLess : CompareOp::kGreater;
  const CompareOp loose = is_below ? CompareOp::kLessEqual : CompareOp::kGreaterEqual;
  const bool holds = op == strict || op == loose || op == CompareOp::kNotEqual;
  return {holds, !holds};
}

Verdict JudgeLeaf(const Predicate& leaf, const std::function<Bounds(size_t)>& bounds_of) {
  const Bounds bounds = BoundsOfTerm(*leaf.left, bounds_of);
  // Even where the type alone rules a match out, a function must run to warn of what it loses.
  if (!leaf.left->subject.empty() && bounds.may_have_value && !bounds.least) return {};
  const bool may_have_nan = bounds.may_have_nan && FamilyOf(leaf.left->type) == Family::kFloat;
  const bool may_be_valid = bounds.may_have_value || may_have_nan;

  Verdict verdict{may_be_valid, may_be_valid};
  if (leaf.kind == Kind::kIsNull) verdict.some_may_pass = bounds.may_have_null;
  if (leaf.kind == Kind::kTest) {
    verdict =
        bounds.may_have_value ? leaf.test->Judge(bounds.least, bounds.most) : Verdict{false, false};
    (leaf.test->passes_nan() ? verdict.some_may_pass : verdict.some_may_fail) |= may_have_nan;
  }
  bool may_have_null = bounds.may_have_null;
  if (leaf.kind == Kind::kCompare && may_be_valid && leaf.left->type == leaf.right->type &&
      FamilyOf(leaf.left->type) != Family::kFloat) {
    const Bounds right = BoundsOfTerm(*leaf.right, bounds_of);
    verdict = JudgeComparison(bounds, leaf.op, right);
    may_have_null |= right.may_have_null;
  }
  if (leaf.negated) std::swap(verdict.some_may_pass, verdict.some_may_fail);
  // A null fails a comparison and its negation alike.
  if (leaf.kind != Kind::kIsNull) verdict.some_may_fail |= may_have_null;
  return verdict;
}

}  // namespace

Bounds BoundsOfTerm(const Term& term, const std::function<Bounds(size_t)>& bounds_of) {
  switch (term.kind) {
    case Term::Kind::kColumn: return bounds_of(term.slot);
    case Term::Kind::kConstant: return Bounds::OfConstant(term.constant);
    case Term::Kind::kTruth: return {};
    case Term::Kind::kCall: break;
    default: return BoundsOfChoice(term, bounds_of);
  }
  std::vector<const DataType*> types;
  std::vector<Bounds> arguments;
  for (const TermPtr& input : term.inputs) {
    types.push_back(&input->type);
    arguments.push_back(BoundsOfTerm(*input, bounds_of));
  }
  return BoundsOfResult(*term.function, types, arguments);
}

Verdict Judge(const Predicate& predicate, const std::function<Bounds(size_t)>& bounds_of) {
  if (!IsJunction(predicate)) return JudgeLeaf(predicate, bounds_of);
  const bool is_and = predicate.kind == Kind::kAnd;
  Verdict whole{is_and, !is_and};
  const auto few = Shortlist::Find(predicate, bounds_of);
  for (const PredicatePtr& child : few ? *few : predicate.children) {
    const Verdict part = Judge(*child, bounds_of);
    whole = is_and ? Verdict{whole.some_may_pass && part.some_may_pass,
                             whole.some_may_fail || part.some_may_fail}
                   : Verdict{whole.some_may_pass || part.some_may_pass,
                             whole.some_may_fail && part.some_may_fail};
  }
  return whole;
}

Prediction Predict(const Predicate& predicate, RowRange rows,
                   const std::function<std::span<const Zone>(size_t)>& zones_of) {
  const RowRanges all(rows);
  if (predicate.slots.size() == 1) {
    const std::span<const Zone> zones = zones_of(predicate.slots[0]);
    Prediction prediction{zones.empty() ? all : RowRanges(), {}};
    for (const Zone& zone : zones) {
      if (IsJunction(predicate)) CheckCancelled();
      const Verdict verdict = Judge(predicate, [&](size_t) { return zone.bounds; });
      if (verdict.some_may_pass) prediction.possible.Add(zone.rows.Intersect(rows));
      if (!verdict.some_may_fail) prediction.certain.Add(zone.rows.Intersect(rows));
    }
    return prediction;
  }
  if (!IsJunction(predicate)) return {all, {}};
  const bool is_and = predicate.kind == Kind::kAnd;
  const auto combine = is_and ? &RowRanges::Intersect : &RowRanges::Union;
  Prediction whole = is_and ? Prediction{all, all} : Prediction{};
  for (const PredicatePtr& child : predicate.children) {
    const Prediction part = Predict(*child, rows, zones_of);
    whole = {(whole.possible.*combine)(part.possible), (whole.certain.*combine)(part.certain)};
  }
  return whole;
}

bool MayHold(const Predicate& predicate, const std::function<bool(const Predicate&)>& refuted,
             const std::function<Bounds(size_t)>& bounds_of) {
  if (refuted(predicate)) return false;
  const auto may_hold = [&](const PredicatePtr& child) {
    return MayHold(*child, refuted, bounds_of);
  };
  const auto few = bounds_of ? Shortlist::Find(predicate, bounds_of) : std::nullopt;
  const std::vector<PredicatePtr>& children = few ? *few : predicate.children;
  return predicate.kind == Kind::kOr ? std::any_of(children.begin(), children.end(), may_hold)
                                     : std::all_of(children.begin(), children.end(), may_hold);
}

std::vector<const Predicate*> RefutableParts(
    const Predicate& predicate, const std::function<bool(const Predicate&)>& provable) {
  if (provable(predicate)) return {&predicate};
  std::vector<const Predicate*> parts;
  for (const PredicatePtr& child : predicate.children) {
    const std::vector<const Predicate*> found = RefutableParts(*child, provable);
    if (found.empty() && predicate.kind == Kind::kOr) return {};
    parts.insert(parts.end(), found.begin(), found.end());
  }
  return parts;
}

}  // namespace lakesift
