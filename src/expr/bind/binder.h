#pragma once

#include "expr/bind/bind.h"
#include "expr/bind/call_site.h"

namespace lakesift {

// Conditions and values nest in each other, so one class binds both.
class Binder {
 public:
  explicit Binder(Scope& scope) : scope_(scope), maker_(scope.warnings) {}

  // Where `node` is true; or, if `negated`, where it is false.
  PredicatePtr Condition(const Syntax& node, bool negated);
  Operand BindOperand(const Syntax& node);

  // About the conditions that were bound since the last call.
  std::vector<std::string> TakeNullComparisons() { return std::exchange(null_comparisons_, {}); }

 private:
  using Kind = Syntax::Kind;

  // In conditions.cc.
  PredicatePtr IsTrue(const Operand& value, bool negated);
  PredicatePtr Comparison(const Syntax& node, bool negated);
  PredicatePtr In(const Syntax& node, bool negated);
  PredicatePtr Like(const Syntax& node, bool negated);
  // Null if the function is not one that tests a value against a constant.
  PredicatePtr TestCall(const Syntax& node, bool negated);

  // In tuples.cc.
  PredicatePtr TupleIn(const Syntax& node, bool negated);

  // In variant_parts.cc.
  struct VariantPlace {
    FieldPath variant;
    VariantPath within;
  };
  std::optional<VariantPlace> PlaceInVariant(const Syntax& node);
  // Nothing unless `node` is a part of a Variant. It may be cast, or compared with `other`.
  std::optional<Operand> VariantPart(const Syntax& node, const DataType* cast = nullptr,
                                     const Operand* other = nullptr);
  // As BindOperand, for a value that is compared with `other`.
  Operand BindBeside(const Syntax& node, const Syntax& other);
  // The same, but a part of a Variant is text, which any of its values can be.
  Operand BindAsText(const Syntax& node);

  // In values.cc.
  size_t SlotOf(const Syntax& column);
  Operand Truth(const Syntax& node);
  Operand Choice(const Syntax& node);
  Operand Quietly(const Syntax& node, const std::function<Operand()>& bind);
  Operand Call(const Syntax& node);
  Operand CallLibrary(const Syntax& node, std::string_view name, std::vector<Operand> arguments);
  std::vector<Operand> Arguments(const Syntax& call, size_t least, size_t most);

  Scope& scope_;
  TermMaker maker_;
  std::vector<SyntaxPtr> expansions_;  // Operands point into them.
  std::vector<std::string> null_comparisons_;
  size_t conditions_as_values_ = 0;
};

// The functions that TestCall knows.
inline constexpr std::string_view kTestFunctions[] = {
    "contains", "ends_with", "isnan", "list_contains", "regexp_matches", "starts_with"};

// What conditions are made of.
PredicatePtr TestLeaf(TermPtr term, ValueTestPtr test, bool negated);
PredicatePtr IsNull(const Operand& operand, bool negated);
PredicatePtr Distinct(const Operand& left, const Operand& right, bool negated);
// Of a constant that is compared with `subject`, whose values are of `type`.
Placement PlaceIn(const DataType& type, const Operand& subject, const Syntax& node,
                  const Value& constant);

}  // namespace lakesift
