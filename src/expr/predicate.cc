#include "expr/predicate.h"

#include <algorithm>

#include "expr/prune/shortlist.h"

namespace lakesift {
namespace {

using Kind = Predicate::Kind;

template <typename Node>
void AddSlots(const Node& part, std::vector<size_t>& slots) {
  slots.insert(slots.end(), part.slots.begin(), part.slots.end());
}

template <typename Node>
std::shared_ptr<const Node> WithSortedSlots(Node node) {
  std::sort(node.slots.begin(), node.slots.end());
  node.slots.erase(std::unique(node.slots.begin(), node.slots.end()), node.slots.end());
  return std::make_shared<const Node>(std::move(node));
}

PredicatePtr Combine(Kind kind, Kind opposite, const std::vector<PredicatePtr>& predicates) {
  Predicate node{kind};
  for (const PredicatePtr& predicate : predicates) {
    if (predicate->kind == opposite && predicate->children.empty()) return predicate;
    if (predicate->kind == kind) {
      node.children.insert(node.children.end(), predicate->children.begin(),
                           predicate->children.end());
    } else {
      node.children.push_back(predicate);
    }
    AddSlots(*predicate, node.slots);
    node.computes |= predicate->computes;
  }
  node.shortlist = Shortlist::Of(node);
  return node.children.size() == 1 ? node.children[0] : WithSortedSlots(std::move(node));
}

}  // namespace

TermPtr MakeTerm(Term term) {
  term.slots.clear();
  if (term.kind == Term::Kind::kColumn) term.slots = {term.slot};
  for (const TermPtr& input : term.inputs) AddSlots(*input, term.slots);
  for (const PredicatePtr& condition : term.conditions) AddSlots(*condition, term.slots);
  return WithSortedSlots(std::move(term));
}

PredicatePtr MakeLeaf(Predicate leaf) {
  for (const TermPtr& term : {leaf.left, leaf.right}) {
    if (!term) continue;
    AddSlots(*term, leaf.slots);
    leaf.computes |= term->kind != Term::Kind::kColumn && term->kind != Term::Kind::kConstant;
  }
  return WithSortedSlots(std::move(leaf));
}

TermPtr ColumnTerm(size_t slot, DataType type) {
  return MakeTerm({.type = std::move(type), .slot = slot});
}

PredicatePtr Constant(bool value) { return value ? AllOf({}) : AnyOf({}); }

PredicatePtr AllOf(const std::vector<PredicatePtr>& predicates) {
  return Combine(Kind::kAnd, Kind::kOr, predicates);
}

PredicatePtr AnyOf(const std::vector<PredicatePtr>& predicates) {
  return Combine(Kind::kOr, Kind::kAnd, predicates);
}

}  // namespace lakesift
