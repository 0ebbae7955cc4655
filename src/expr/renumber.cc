#include "expr/renumber.h"

#include <algorithm>

namespace lakesift {
namespace {

TermPtr Renumbered(Term term, const std::function<size_t(size_t)>& new_slot) {
  if (term.kind == Term::Kind::kColumn) term.slot = new_slot(term.slot);
  for (TermPtr& input : term.inputs) input = Renumbered(*input, new_slot);
  for (PredicatePtr& condition : term.conditions)
    condition = lakesift::Renumbered(*condition, new_slot);
  return MakeTerm(std::move(term));
}

}  // namespace

PredicatePtr Renumbered(const Predicate& predicate, const std::function<size_t(size_t)>& new_slot) {
  Predicate copy = predicate;
  for (PredicatePtr& child : copy.children) child = Renumbered(*child, new_slot);
  for (TermPtr* term : {&copy.left, &copy.right}) {
    if (*term) *term = Renumbered(**term, new_slot);
  }
  std::ranges::transform(copy.slots, copy.slots.begin(), new_slot);
  std::ranges::sort(copy.slots);
  copy.shortlist = nullptr;
  return std::make_shared<const Predicate>(std::move(copy));
}

}  // namespace lakesift
