// (a, b) IN ((1, 'x'), (2, 'y')). As in DuckDB, nulls in tuples equal each other, so the answer is
// never null.

#include <algorithm>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/text.h"
#include "column/builder.h"
#include "column/gather.h"
#include "expr/bind/binder.h"
#include "expr/functions/kernel.h"

namespace lakesift {
namespace {

using Tuple = std::vector<Operand>;

// Up to this many are compared one by one.
constexpr size_t kFewTuples = 4;

void AppendKeyPart(const Column& column, size_t row, TextOut& key) {
  const auto append = [&key](auto number) {
    key += {reinterpret_cast<const char*>(&number), sizeof(number)};
  };
  append(column.IsValid(row));
  if (!column.IsValid(row)) return;
  const Family family = FamilyOf(column.type);
  if (family == Family::kBytes) {
    append(static_cast<uint32_t>(column.BytesAt(row).size()));
    key += column.BytesAt(row);
  } else if (family == Family::kFloat) {
    append(FloatAt(column, row) + 0.0);  // Which makes the zeros one.
  } else if (family == Family::kBool) {
    append(GetBit(column.values.data(), row));
  } else {
    key += column.values.text().substr(row * WidthOf(column.type), WidthOf(column.type));
  }
}

// Bytes that are equal where all the arguments are.
Function KeyFunction() {
  const auto kernel = [](Frame& frame) {
    return EachText(frame, [&](size_t row, TextOut& key) {
      for (const Column& part : frame.arguments) AppendKeyPart(part, row, key);
    });
  };
  return {.type = {TypeId::kBinary}, .kernel = kernel, .sees_nulls = true};
}

bool CanOccur(const Placement& place, const DataType& type) {
  if (const auto* whole = std::get_if<Int256>(&place.floor))
    return place.exact && *whole >= RangeOf(type).least && *whole <= RangeOf(type).most;
  return !place.is_nan && (type.id != TypeId::kFixedBinary ||
                           std::ssize(std::get<std::string>(place.floor)) == type.size);
}

// Tuples of constants, as columns of the subject's types.
class TupleSet {
 public:
  explicit TupleSet(const Tuple& subject) : subject_(subject), places_(subject.size()) {
    for (const Operand& part : subject) columns_.emplace_back(part.term->type);
  }

  void Add(const Tuple& member) {
    std::vector<std::optional<Placement>> places(member.size());
    for (size_t i = 0; i < member.size(); ++i) {
      if (member[i].is_null()) continue;
      const DataType& type = subject_[i].term->type;
      if (!CanOccur(
              places[i].emplace(PlaceIn(type, subject_[i], *member[i].node, member[i].constant)),
              type))
        return;
    }
    for (size_t i = 0; i < member.size(); ++i) {
      std::optional<Placement>& place = places[i];
      place ? columns_[i].Append(place->floor) : columns_[i].AppendNull();
      if (place) places_[i].push_back(std::move(*place));
    }
  }

  PredicatePtr Finish(bool negated) && {
    std::vector<PredicatePtr> parts;
    std::vector<Column> members;
    Term key{.kind = Term::Kind::kCall,
             .type = {TypeId::kBinary},
             .name = kTupleForm,
             .function = std::make_shared<const Function>(KeyFunction())};
    for (size_t i = 0; i < subject_.size(); ++i) {
      const TermPtr& term = key.inputs.emplace_back(subject_[i].term);
      const Column& column = members.emplace_back(std::move(columns_[i]).Finish());
      // Each column alone can prune, and spares making most keys.
      if (negated) continue;
      parts.push_back(
          AnyOf({TestLeaf(term, MembershipTest(term->type, places_[i]), false),
                 column.null_count > 0 ? IsNull(subject_[i], false) : Constant(false)}));
    }
    Bitmap failed;
    const Column keys = Apply(*key.function, members, members[0].length, failed);
    std::vector<Placement> wanted;
    for (size_t row = 0; row < keys.length; ++row) wanted.push_back({ScalarAt(keys, row)});
    parts.push_back(TestLeaf(MakeTerm(std::move(key)), MembershipTest(keys.type, wanted), negated));
    return AllOf(parts);
  }

 private:
  const Tuple& subject_;
  std::vector<ColumnBuilder> columns_;
  std::vector<std::vector<Placement>> places_;
};

PredicatePtr Equal(const Tuple& subject, const Tuple& member, bool negated) {
  std::vector<PredicatePtr> parts;
  for (size_t i = 0; i < subject.size(); ++i)
    parts.push_back(Distinct(subject[i], member[i], !negated));
  return negated ? AnyOf(parts) : AllOf(parts);
}

}  // namespace

PredicatePtr Binder::TupleIn(const Syntax& node, bool negated) {
  const Tuple subject = Arguments(*node.operands[0], 1, SIZE_MAX);
  const bool is_hashable = std::ranges::all_of(subject, [](const Operand& part) {
    return part.term && !part.is_null() && !IsNested(FamilyOf(part.term->type));
  });
  std::vector<PredicatePtr> parts;
  std::optional<TupleSet> set;
  const auto add = [&](const Syntax& place, const Tuple& member) {
    CheckCancelled();
    if (member.size() != subject.size())
      FailType(place, "this needs a tuple of " + Plural(subject.size(), "value"));
    if (is_hashable && parts.size() >= kFewTuples &&
        std::ranges::none_of(member, [](const Operand& part) { return part.term != nullptr; }))
      return (set ? *set : set.emplace(subject)).Add(member);
    parts.push_back(Equal(subject, member, negated));
  };
  const auto add_constants = [&](const Syntax& place, const Value& constants) {
    Tuple member;
    if (const auto* list = std::get_if<Value::List>(&constants.data)) {
      for (const Value& item : *list) member.push_back({.node = &place, .constant = item});
    }
    add(place, member);
  };
  for (const SyntaxPtr& member : std::span(node.operands).subspan(1)) {
    const auto* list = std::get_if<Value::List>(&member->value.data);
    if (member->IsCall(kTupleForm)) {
      add(*member, Arguments(*member, 1, SIZE_MAX));
    } else if (list != nullptr && node.kind == Kind::kIn) {
      for (const Value& item : *list) add_constants(*member, item);
    } else {
      add_constants(*member, member->value);
    }
  }
  if (set) parts.push_back(std::move(*set).Finish(negated));
  return negated ? AllOf(parts) : AnyOf(parts);
}

}  // namespace lakesift
