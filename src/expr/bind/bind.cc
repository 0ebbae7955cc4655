#include "expr/bind/bind.h"

#include <chrono>
#include <map>

#include "base/text.h"
#include "base/warning_log.h"
#include "column/text/parse_value.h"
#include "expr/bind/binder.h"

namespace lakesift {
namespace {

using Kind = Syntax::Kind;

void Warn(std::vector<std::string> notes, const Scope& scope) {
  for (size_t i = 0; scope.warnings != nullptr && i < notes.size(); ++i)
    scope.warnings->Add(std::move(notes[i]));
}

}  // namespace

Timestamp CurrentTime() {
  const auto since_1970 = std::chrono::floor<std::chrono::microseconds>(
      std::chrono::system_clock::now().time_since_epoch());
  return FromNanos<Timestamp>(Int128{since_1970.count()} * 1000);
}

Filter Bind(const Syntax& filter, Scope& scope) {
  std::vector<const Syntax*> parts = {&filter};
  if (filter.kind == Kind::kAnd) {
    parts.clear();
    for (const SyntaxPtr& operand : filter.operands) parts.push_back(operand.get());
  }
  struct Group {
    std::vector<PredicatePtr> predicates;
    std::vector<std::string> texts;
  };
  std::map<std::vector<size_t>, Group> by_slots;
  Binder binder(scope);
  for (const Syntax* part : parts) {
    const PredicatePtr predicate = binder.Condition(*part, false);
    std::vector<std::string> null_comparisons = binder.TakeNullComparisons();
    // That covers "? IS NULL OR x = ?", which is how a filter is made optional.
    if (predicate->kind == Predicate::Kind::kAnd && predicate->children.empty()) continue;
    Warn(std::move(null_comparisons), scope);
    Group& group = by_slots[predicate->slots];
    group.predicates.push_back(predicate);
    group.texts.push_back(part->kind == Kind::kOr && parts.size() > 1 ? "(" + ToString(*part) + ")"
                                                                      : ToString(*part));
  }
  Filter bound;
  for (const auto& [unused, group] : by_slots)
    bound.push_back({AllOf(group.predicates), Join(group.texts, " AND ")});
  return bound;
}

TermPtr BindValue(const Syntax& value, Scope& scope) {
  Binder binder(scope);
  TermPtr term = binder.BindOperand(value).AsTerm();
  Warn(binder.TakeNullComparisons(), scope);
  return term;
}

}  // namespace lakesift
