#include "source/database/condition.h"

#include <algorithm>

#include "base/text.h"
#include "column/builder.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"
#include "expr/syntax/literal.h"
#include "lakesift/expr.h"

namespace lakesift::database {
namespace {

using Kind = Syntax::Kind;
using Sql = std::optional<std::string>;

// SQLite takes 32,766 parameters, and expressions 1,000 deep, to which a chain of ORs counts.
constexpr size_t kMostParameters = 32'000;
constexpr size_t kMostConditions = 200;
constexpr size_t kMostTests = 400;

const SqlColumn* ColumnNamed(const Relation& relation, const std::string& name) {
  const std::vector<SqlColumn>& columns = relation.layout().columns;
  const auto found = std::ranges::find_if(
      columns, [&](const SqlColumn& column) { return column.field.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

TextMatch MatchOfPattern(std::string_view pattern) {
  const bool is_open_before = pattern.starts_with('%');
  const std::string_view rest = pattern.substr(is_open_before ? 1 : 0);
  const bool is_open_after = rest.ends_with('%');
  const std::string_view text = rest.substr(0, rest.size() - (is_open_after ? 1 : 0));
  if ((!is_open_before && !is_open_after) || text.find_first_of("%_") != std::string_view::npos)
    return {TextMatch::Kind::kPattern, std::string(pattern)};
  return {!is_open_before  ? TextMatch::Kind::kStart
          : !is_open_after ? TextMatch::Kind::kEnd
                           : TextMatch::Kind::kAnywhere,
          std::string(text)};
}

class Translator {
 public:
  Translator(const Relation& relation, Select& select) : relation_(relation), select_(select) {}

  // In brackets, unless it binds more tightly than NOT.
  Sql Condition(const Syntax& node) {
    if (++tests_ > kMostTests) return std::nullopt;
    switch (node.kind) {
      case Kind::kAnd: return Joined(node, " AND ");
      case Kind::kOr: return Joined(node, " OR ");
      case Kind::kNot: return Wrapped("(NOT ", Condition(*node.operands[0]), ")");
      case Kind::kCompare: return Comparison(node, node.op);
      case Kind::kDistinct:
        return Wrapped("((", Comparison(node, CompareOp::kEqual), ") IS NOT TRUE)");
      case Kind::kIn: return Membership(node);
      case Kind::kIsNull: return NullTest(*node.operands[0]);
      case Kind::kColumn: return Truth(node);
      case Kind::kLike:
      case Kind::kCall: return TextTest(node);
      default: return std::nullopt;
    }
  }

 private:
  static Sql Wrapped(const char* before, const Sql& inner, const char* after) {
    return inner ? Sql(before + *inner + after) : std::nullopt;
  }

  const SqlColumn* ColumnOf(const Syntax& node) const {
    return node.kind == Kind::kColumn && node.names.size() == 1
               ? ColumnNamed(relation_, node.names[0])
               : nullptr;
  }

  Sql Joined(const Syntax& node, std::string_view conjunction) {
    std::vector<std::string> parts;
    for (const SyntaxPtr& operand : node.operands) {
      Sql part = Condition(*operand);
      if (!part) return std::nullopt;
      parts.push_back(std::move(*part));
    }
    return "(" + Join(parts, conjunction) + ")";
  }

  // With commas between them.
  Sql Constants(const SqlColumn& column, std::span<const SyntaxPtr> literals) {
    const std::optional<Column> values = ExactConstants(literals, PlainType(column.field.type));
    if (!values || values->length == 0 ||
        select_.parameters.size() + values->length > kMostParameters)
      return std::nullopt;
    std::vector<std::string> placeholders;
    for (size_t i = 0; i < values->length; ++i) {
      const Column value = SingleValue(values->type, ScalarAt(*values, i));
      if (value.type.id == TypeId::kString && !IsUtf8(value.BytesAt(0))) return std::nullopt;
      Sql placeholder = relation_.Constant(value, select_);
      if (!placeholder) return std::nullopt;
      placeholders.push_back(std::move(*placeholder));
    }
    return Join(placeholders, ", ");
  }

  Sql Comparison(const Syntax& node, CompareOp op) {
    const bool is_mirrored = node.operands[0]->kind == Kind::kLiteral;
    if (is_mirrored) op = Mirrored(op);
    const SqlColumn* const column = ColumnOf(*node.operands[is_mirrored ? 1 : 0]);
    if (column == nullptr) return std::nullopt;
    const std::string& operand = op <= CompareOp::kNotEqual ? column->equated : column->ordered;
    if (operand.empty()) return std::nullopt;
    const Sql constant = Constants(*column, {&node.operands[is_mirrored ? 0 : 1], 1});
    if (!constant) return std::nullopt;
    const std::string test = fmt::format("{} {} {}", operand, SqlOf(op), *constant);
    return column->has_nan && op >= CompareOp::kGreater
               ? fmt::format("({} AND {} <> 'NaN')", test, operand)
               : test;
  }

  Sql Membership(const Syntax& node) {
    const SqlColumn* const column = ColumnOf(*node.operands[0]);
    if (column == nullptr || column->equated.empty()) return std::nullopt;
    const Sql members = Constants(*column, std::span(node.operands).subspan(1));
    return members ? Sql(fmt::format("{} IN ({})", column->equated, *members)) : std::nullopt;
  }

  Sql NullTest(const Syntax& operand) const {
    const SqlColumn* const column = ColumnOf(operand);
    if (column == nullptr) return std::nullopt;
    return (column->equated.empty() ? column->value : column->equated) + " IS NULL";
  }

  Sql Truth(const Syntax& node) const {
    const SqlColumn* const column = ColumnOf(node);
    const bool is_bool = column != nullptr && column->field.type.id == TypeId::kBool;
    return is_bool ? Sql(column->equated) : std::nullopt;
  }

  Sql TextTest(const Syntax& node) {
    if (node.operands.size() != 2 || node.operands[1]->kind != Kind::kLiteral) return std::nullopt;
    const SqlColumn* const column = ColumnOf(*node.operands[0]);
    const auto* const text = std::get_if<std::string>(&node.operands[1]->value.data);
    if (column == nullptr || column->field.type.id != TypeId::kString || column->ordered.empty() ||
        text == nullptr || !IsUtf8(*text))
      return std::nullopt;
    if (node.kind == Kind::kLike) return relation_.Match(*column, MatchOfPattern(*text), select_);
    for (const auto& [name, kind] : {std::pair("starts_with", TextMatch::Kind::kStart),
                                     {"ends_with", TextMatch::Kind::kEnd},
                                     {"contains", TextMatch::Kind::kAnywhere}}) {
      if (node.IsCall(name)) return relation_.Match(*column, {kind, *text}, select_);
    }
    return std::nullopt;
  }

  const Relation& relation_;
  Select& select_;
  size_t tests_ = 0;
};

}  // namespace

bool AddCondition(const Relation& relation, const SourceConjunct& conjunct, Select& select) {
  const size_t parameters = select.parameters.size();
  if (select.conditions.size() >= kMostConditions || parameters >= kMostParameters) return false;
  const Sql condition = Translator(relation, select).Condition(*Expr::Parse(conjunct.sql).syntax());
  condition ? select.conditions.push_back(*condition) : select.parameters.resize(parameters);
  return condition.has_value();
}

bool AddOrder(const Relation& relation, std::span<const SourceKey> keys, Select& select) {
  std::vector<std::string> terms;
  for (const SourceKey& key : keys) {
    const SqlColumn* const column = ColumnNamed(relation, key.column);
    if (column == nullptr || column->ordered.empty()) return false;
    // Saying where nulls go can keep an index from being used.
    const char* nulls = column->is_never_null ? ""
                        : key.nulls_first     ? " NULLS FIRST"
                                              : " NULLS LAST";
    // NaN goes beside the nulls, in either direction.
    if (column->has_nan && key.descending != key.nulls_first)
      terms.push_back(
          fmt::format("{} = 'NaN'{}{}", column->ordered, key.nulls_first ? " DESC" : "", nulls));
    terms.push_back(column->ordered + (key.descending ? " DESC" : "") + nulls);
  }
  if (!terms.empty()) terms.push_back(relation.layout().tie_break);
  select.order = std::move(terms);
  return true;
}

}  // namespace lakesift::database
