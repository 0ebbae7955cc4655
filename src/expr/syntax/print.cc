// Expressions as SQL text. syntax.h declares these.

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "expr/syntax/literal.h"
#include "expr/syntax/syntax.h"
#include "expr/syntax/token_cursor.h"

namespace lakesift {
namespace {

using Kind = Syntax::Kind;

bool IsOperator(const Syntax& node) {
  return node.kind == Kind::kCall && !IsNameCharacter(node.names[0][0]) &&
         (node.operands.size() == 2 || (node.operands.size() == 1 && node.names[0] == "-"));
}

// Whether it is an operand without brackets.
bool IsTight(const Syntax& node) {
  return node.kind == Kind::kLiteral || node.kind == Kind::kColumn || node.kind == Kind::kCast ||
         (node.kind == Kind::kCall && !IsOperator(node));
}

class Printer {
 public:
  // With `keeps_types`, a float does not read back as a decimal. Comparisons cannot tell them
  // apart.
  Printer(Spelling spelling, bool keeps_types) : spelling_(spelling), keeps_types_(keeps_types) {}

  std::string Print(const Syntax& node) const {
    const auto operand = [&](size_t i) { return Operand(*node.operands[i]); };
    switch (node.kind) {
      case Kind::kLiteral: return Literal(node);
      case Kind::kColumn: return Name(node.names);
      case Kind::kAnd: return List(node.operands, " AND ");
      case Kind::kOr: return List(node.operands, " OR ");
      case Kind::kNot: return "NOT " + operand(0);
      case Kind::kCompare:
        return fmt::format("{} {} {}", operand(0),
                           node.op == CompareOp::kNotEqual ? "!=" : SqlOf(node.op), operand(1));
      case Kind::kIn:
        return fmt::format("{} IN ({})", operand(0),
                           List(std::span(node.operands).subspan(1), ", "));
      case Kind::kIsNull: return operand(0) + " IS NULL";
      case Kind::kDistinct: return operand(0) + " IS DISTINCT FROM " + operand(1);
      case Kind::kLike:
      case Kind::kILike:
        return operand(0) + (node.kind == Kind::kLike ? " LIKE " : " ILIKE ") + operand(1) +
               (node.operands.size() > 2 ? " ESCAPE " + operand(2) : "");
      case Kind::kCall: return Printer(spelling_, spelling_ == Spelling::kExact).Call(node);
      case Kind::kCast: break;
    }
    return fmt::format("{}CAST({} AS {})", node.names.empty() ? "" : "TRY_",
                       Print(*node.operands[0]), SqlNameOf(node.type));
  }

  std::string Operand(const Syntax& node) const {
    return IsTight(node) ? Print(node) : "(" + Print(node) + ")";
  }

 private:
  std::string Literal(const Syntax& node) const {
    std::string text = ToString(node.value, spelling_);
    if (!keeps_types_) return text;
    if (!node.type.timezone.empty()) return text.insert(text.find(' '), "TZ");
    const auto* real = std::get_if<double>(&node.value.data);
    const bool looks_exact =
        real != nullptr && std::isfinite(*real) && text.find('e') == std::string::npos;
    return looks_exact ? text + "e0" : text;
  }

  std::string Name(const std::vector<std::string>& parts) const {
    std::vector<std::string> written;
    for (const std::string& part : parts) {
      const bool bare = spelling_ == Spelling::kForPeople && !part.empty() && !IsDigit(part[0]) &&
                        std::ranges::all_of(part, IsNameCharacter);
      written.push_back(bare ? part : Quote(part, '"'));
    }
    return Join(written, ".");
  }

  std::string List(std::span<const SyntaxPtr> nodes, std::string_view separator) const {
    const size_t most = MostItems(spelling_);
    std::vector<std::string> parts;
    for (const SyntaxPtr& node : nodes.first(std::min(nodes.size(), most))) {
      const bool loose = node->kind == Kind::kAnd || node->kind == Kind::kOr;
      parts.push_back(loose ? Operand(*node) : Print(*node));
    }
    if (nodes.size() > most) parts.push_back(fmt::format("... {} more", nodes.size() - most));
    return Join(parts, separator);
  }

  std::string Case(std::span<const SyntaxPtr> operands) const {
    std::string text = "CASE";
    for (; operands.size() > 1; operands = operands.subspan(2))
      text += fmt::format(" WHEN {} THEN {}", Print(*operands[0]), Print(*operands[1]));
    return fmt::format("{} ELSE {} END", text, Print(*operands[0]));
  }

  std::string Call(const Syntax& node) const {
    const std::string& name = node.names[0];
    const std::vector<SyntaxPtr>& operands = node.operands;
    if (IsOperator(node)) {
      if (operands.size() == 1) return "-(" + Print(*operands[0]) + ")";
      return fmt::format("{} {} {}", Operand(*operands[0]), name, Operand(*operands[1]));
    }
    // The steps of a JSON path may have been joined.
    if (name.starts_with("->") && operands.size() > 2) {
      return fmt::format("{} -> {} {} {}", Operand(*operands[0]),
                         List(std::span(operands).subspan(1, operands.size() - 2), " -> "), name,
                         Operand(*operands.back()));
    }
    if (name == kCaseForm && operands.size() % 2 == 1) return Case(operands);
    if (name == kItemForm && operands.size() == 2)
      return fmt::format("{}[{}]", Operand(*operands[0]), Print(*operands[1]));
    const std::string list = List(operands, ", ");
    if (name == kTupleForm && operands.size() > 1) return "(" + list + ")";
    if (name.ends_with(kDistinctSuffix))
      return fmt::format("{}(DISTINCT {})", name.substr(0, name.find(' ')), list);
    return fmt::format("{}({})", name, list);
  }

  Spelling spelling_;
  bool keeps_types_;
};

}  // namespace

std::string ToString(const Syntax& node, Spelling spelling) {
  return Printer(spelling, false).Print(node);
}

std::string ToTypedString(const Syntax& node) {
  return Printer(Spelling::kExact, true).Print(node);
}

std::string DefaultNameOf(const Syntax& node) {
  if (node.kind == Kind::kColumn) return Join(node.names, ".");
  return Printer(Spelling::kForPeople, false).Operand(node);
}

}  // namespace lakesift
