// The parts of a Variant, such as v.a and v.tags[1]. Each is a column of its own, whose type comes
// from its use, or else from how it was shredded.

#include "expr/bind/variant_parts.h"

#include <algorithm>

#include "column/annotations.h"
#include "column/text/json_tree.h"
#include "column/text/parse_value.h"
#include "column/type_traits.h"
#include "expr/bind/binder.h"
#include "lakesift/open_options.h"

namespace lakesift {
namespace {

std::optional<DataType> ShreddedType(const Field& variant, const VariantPath& path) {
  const JsonTree all = JsonTree::Parse(std::string(ShreddingOf(variant).value_or("{}")));
  const JsonTree* place = &all;
  for (const VariantStep& step : path) {
    const auto* key = std::get_if<std::string>(&step);
    if (key == nullptr || place->is_text() || place->is_null()) return std::nullopt;
    place = &(*place)[*key];
  }
  if (!place->is_text() || place->text().empty()) return std::nullopt;
  return ParseSchema("x " + place->text()).fields[0].type;
}

// A type that holds every value with which `constant` can be compared. Nothing for text, unless
// that spells a value of the `usual` family.
std::optional<DataType> TypeBeside(const Value& constant, Family usual) {
  if (const auto* text = std::get_if<std::string>(&constant.data)) {
    if (usual == Family::kBool && ParseBool(*text)) return DataType{TypeId::kBool};
    const bool is_number =
        (usual == Family::kExact || usual == Family::kFloat) && ParseScaled(*text, 0);
    return is_number ? TypeBeside(Decimal{*text}, usual) : std::nullopt;
  }
  constexpr int64_t kExactInDouble = int64_t{1} << 52;
  std::optional<DataType> type;
  if (const auto* list = std::get_if<Value::List>(&constant.data)) {
    for (const Value& member : *list) {
      if (!type || type->id == TypeId::kFloat64)
        type = member.is_null() ? type : TypeBeside(member, usual);
    }
  }
  const auto* whole = std::get_if<int64_t>(&constant.data);
  const auto* decimal = std::get_if<Decimal>(&constant.data);
  if ((whole != nullptr && (*whole > kExactInDouble || *whole < -kExactInDouble)) ||
      (decimal != nullptr && decimal->text.size() > 15))
    return DecimalType(76, 38);
  if (whole != nullptr || decimal != nullptr || std::holds_alternative<double>(constant.data))
    return DataType{TypeId::kFloat64};
  if (std::holds_alternative<bool>(constant.data)) return DataType{TypeId::kBool};
  if (std::holds_alternative<Time>(constant.data))
    return DataType{TypeId::kTime64, TimeUnit::kMicro};
  if (std::holds_alternative<Date>(constant.data) ||
      std::holds_alternative<Timestamp>(constant.data))
    return DataType{TypeId::kTimestamp, TimeUnit::kNano};
  return type;
}

}  // namespace

void CheckHasKnownOrder(const Syntax& node, const Term& term, const ColumnSlots& slots) {
  if (term.kind != Term::Kind::kColumn || term.slot >= slots.columns().size()) return;
  const ColumnRef& column = slots.columns()[term.slot];
  if (column.within.empty() || column.rounds ||
      ShreddedType(FieldAt(slots.fields(), column.path), column.within))
    return;
  FailType(node, fmt::format("the order of {0} depends on its type, which the file does not give; "
                             "write {0}::DOUBLE, or {0}::TEXT",
                             column.field.name));
}

std::optional<Binder::VariantPlace> Binder::PlaceInVariant(const Syntax& node) {
  if (node.kind == Kind::kColumn) {
    std::optional<FieldPath> path = At(node, [&] { return scope_.slots.FindVariant(node.names); });
    if (!path) return std::nullopt;
    return VariantPlace{*path, {node.names.begin() + std::ssize(*path), node.names.end()}};
  }
  if (!node.IsCall(kItemForm) || node.operands.size() != 2) return std::nullopt;
  std::optional<VariantPlace> place = PlaceInVariant(*node.operands[0]);
  if (!place) return place;
  const Operand step = BindOperand(*node.operands[1]);
  const auto* position = std::get_if<int64_t>(&step.constant.data);
  if (step.text() == nullptr && position == nullptr)
    FailType(*step.node, "a Variant takes a constant key or position, not " + step.Describe());
  place->within.push_back(position != nullptr ? VariantStep(*position) : *step.text());
  return place;
}

std::optional<Operand> Binder::VariantPart(const Syntax& node, const DataType* cast,
                                           const Operand* other) {
  std::optional<VariantPlace> place = PlaceInVariant(node);
  if (!place || place->within.empty() || (scope_.given && scope_.given(node))) return std::nullopt;
  std::optional<DataType> type =
      cast != nullptr ? *cast
                      : ShreddedType(FieldAt(scope_.slots.fields(), place->variant), place->within);
  if (other != nullptr && !other->term) {
    std::optional<DataType> beside =
        TypeBeside(other->constant, FamilyOf(type.value_or(DataType())));
    // Text is read as a date or a time where the values are such.
    if (!type || !IsTemporal(FamilyOf(*type)) || (beside && !IsTemporal(FamilyOf(*beside))))
      type = std::move(beside);
  }
  const DataType chosen = type.value_or(DataType{TypeId::kString});
  const size_t slot =
      scope_.slots.AddWithin(place->variant, std::move(place->within), chosen, cast != nullptr);
  return Operand{&node, ColumnTerm(slot, chosen)};
}

Operand Binder::BindAsText(const Syntax& node) {
  const DataType text{TypeId::kString};
  std::optional<Operand> part = VariantPart(node, &text);
  return part ? std::move(*part) : BindOperand(node);
}

Operand Binder::BindBeside(const Syntax& node, const Syntax& other) {
  if (!PlaceInVariant(node) || PlaceInVariant(other)) return BindOperand(node);
  const Operand bound = BindOperand(other);
  std::optional<Operand> part = VariantPart(node, nullptr, &bound);
  return part ? std::move(*part) : BindOperand(node);
}

}  // namespace lakesift
