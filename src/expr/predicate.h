#pragma once

#include <memory>
#include <string>
#include <vector>

#include "expr/functions/value_test.h"
#include "expr/syntax/syntax.h"

// A filter after binding. NOT has been pushed down to the leaves, so a node has to say only where
// it is *true*: false and null need not be told apart.
namespace lakesift {

class Shortlist;
struct Function;
struct Predicate;
struct Term;
using PredicatePtr = std::shared_ptr<const Predicate>;
using TermPtr = std::shared_ptr<const Term>;

// A value for each row.
struct Term {
  enum class Kind : uint8_t {
    kColumn,    // Of `slot`.
    kConstant,  // The one row of `constant`.
    kCall,      // `function` of `inputs`.
    kCase,      // The input beside the first of `conditions` that holds, or else the last.
    kCoalesce,  // The first of `inputs` that is not null.
    kTruth,  // True where the first of `conditions` holds, false where the second does, else null.
  };

  Kind kind = Kind::kColumn;
  DataType type{};  // Plain.
  size_t slot = 0;
  Column constant{};
  std::string name{};  // Of the function.
  std::shared_ptr<const Function> function{};
  std::vector<TermPtr> inputs{};
  std::vector<PredicatePtr> conditions{};
  // What a warning calls the values for which the function has no result. Empty for no warning.
  std::string subject{};
  std::vector<size_t> slots{};  // All the columns that it reads, ascending.
};

struct Predicate {
  enum class Kind : uint8_t {
    kAnd,           // Of `children`; true when there are none.
    kOr,            // Of `children`; false when there are none.
    kIsNull,        // Of `left`.
    kTest,          // `left` passes `test`.
    kCompare,       // `left op right`.
    kListContains,  // An item of `left` passes `test`.
  };

  Kind kind = Kind::kAnd;
  // A negated kIsNull is IS NOT NULL. Other negated leaves are true where their operands are not
  // null and the plain leaf is not true.
  bool negated = false;
  std::vector<PredicatePtr> children{};
  TermPtr left{};
  TermPtr right{};
  ValueTestPtr test{};
  CompareOp op = CompareOp::kEqual;
  std::vector<size_t> slots{};                   // All the columns that it reads, ascending.
  std::shared_ptr<const Shortlist> shortlist{};  // Some long junctions have one.
  bool computes = false;  // Whether it has terms other than columns and constants.
};

// These complete a node by listing its slots.
TermPtr MakeTerm(Term term);
PredicatePtr MakeLeaf(Predicate leaf);
TermPtr ColumnTerm(size_t slot, DataType type);
PredicatePtr Constant(bool value);
// These drop constants and merge nested nodes of their own kind.
PredicatePtr AllOf(const std::vector<PredicatePtr>& predicates);
PredicatePtr AnyOf(const std::vector<PredicatePtr>& predicates);

// One of the parts that a filter joins with AND. Parts on the same columns make one conjunct.
struct Conjunct {
  PredicatePtr predicate;
  std::string text;
};

using Filter = std::vector<Conjunct>;

}  // namespace lakesift
