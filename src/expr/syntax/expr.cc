#include "lakesift/expr.h"

#include "base/fail.h"
#include "base/text.h"
#include "expr/syntax/parser.h"
#include "expr/syntax/syntax.h"

namespace lakesift {
namespace {

using Kind = Syntax::Kind;

Expr Make(Syntax node, const std::vector<Expr>& operands) {
  for (const Expr& operand : operands) node.operands.push_back(operand.syntax());
  return Expr(MakeSyntax(std::move(node)));
}

Expr Compare(const Expr& left, CompareOp op, const Expr& right) {
  return Make({.kind = Kind::kCompare, .op = op}, {left, right});
}

}  // namespace

Expr Call(std::string_view function, const std::vector<Expr>& arguments) {
  return Make({.kind = Kind::kCall, .names = {AsciiLowered(function)}}, arguments);
}

Expr Case(const std::vector<std::pair<Expr, Expr>>& branches, const Expr& otherwise) {
  std::vector<Expr> operands;
  for (const auto& [condition, value] : branches)
    operands.insert(operands.end(), {condition, value});
  operands.push_back(otherwise);
  return Call(kCaseForm, operands);
}

Expr Expr::Literal(Value constant) { return Make({.value = std::move(constant)}, {}); }
Expr Expr::Parse(std::string_view text, const Params& params) {
  return Expr(Where(std::string(text)).Resolve(params));
}

Expr Expr::In(Value::List members) const {
  return Make({Kind::kIn}, {*this, Value::ListOf(std::move(members))});
}
Expr Expr::Between(const Expr& low, const Expr& high) const {
  return *this >= low && *this <= high;
}
Expr Expr::IsNull() const { return Make({Kind::kIsNull}, {*this}); }
Expr Expr::IsNotNull() const { return !IsNull(); }
Expr Expr::IsDistinctFrom(const Expr& other) const {
  return Make({Kind::kDistinct}, {*this, other});
}
Expr Expr::IsNan() const { return Call("isnan", {*this}); }
Expr Expr::Like(std::string pattern) const {
  return Make({Kind::kLike}, {*this, std::move(pattern)});
}
Expr Expr::ILike(std::string pattern) const {
  return Make({Kind::kILike}, {*this, std::move(pattern)});
}
Expr Expr::StartsWith(std::string prefix) const {
  return Call("starts_with", {*this, std::move(prefix)});
}
Expr Expr::EndsWith(std::string suffix) const {
  return Call("ends_with", {*this, std::move(suffix)});
}
Expr Expr::Contains(std::string part) const { return Call("contains", {*this, std::move(part)}); }
Expr Expr::Matches(std::string regex) const {
  return Call("regexp_matches", {*this, std::move(regex)});
}
Expr Expr::ListContains(Value item) const {
  return Call("list_contains", {*this, std::move(item)});
}
Expr Expr::Lower() const { return Call("lower", {*this}); }
Expr Expr::Cast(DataType type) const {
  return Make({.kind = Kind::kCast, .type = std::move(type)}, {*this});
}
std::string Expr::ToString() const { return lakesift::ToString(*syntax_); }

Expr operator==(const Expr& left, const Expr& right) {
  return Compare(left, CompareOp::kEqual, right);
}
Expr operator!=(const Expr& left, const Expr& right) {
  return Compare(left, CompareOp::kNotEqual, right);
}
Expr operator<(const Expr& left, const Expr& right) {
  return Compare(left, CompareOp::kLess, right);
}
Expr operator<=(const Expr& left, const Expr& right) {
  return Compare(left, CompareOp::kLessEqual, right);
}
Expr operator>(const Expr& left, const Expr& right) {
  return Compare(left, CompareOp::kGreater, right);
}
Expr operator>=(const Expr& left, const Expr& right) {
  return Compare(left, CompareOp::kGreaterEqual, right);
}
Expr operator+(const Expr& left, const Expr& right) { return Call("+", {left, right}); }
Expr operator-(const Expr& left, const Expr& right) { return Call("-", {left, right}); }
Expr operator*(const Expr& left, const Expr& right) { return Call("*", {left, right}); }
Expr operator/(const Expr& left, const Expr& right) { return Call("/", {left, right}); }
Expr operator%(const Expr& left, const Expr& right) { return Call("%", {left, right}); }
Expr Expr::operator-() const { return Call("-", {*this}); }
Expr Expr::operator[](const Expr& key) const { return Call(kItemForm, {*this, key}); }
Expr operator&&(const Expr& left, const Expr& right) { return And({left, right}); }
Expr operator||(const Expr& left, const Expr& right) { return Or({left, right}); }
Expr Expr::operator!() const { return Make({Kind::kNot}, {*this}); }

Expr ColumnAt(std::vector<std::string> path) {
  if (path.empty()) Fail(ErrorKind::kInvalidArgument, "a column needs a name");
  return Make({.kind = Kind::kColumn, .names = std::move(path)}, {});
}

Expr And(const std::vector<Expr>& parts) {
  return parts.empty() ? Expr(true) : Make({Kind::kAnd}, parts);
}
Expr Or(const std::vector<Expr>& parts) {
  return parts.empty() ? Expr(false) : Make({Kind::kOr}, parts);
}

SyntaxPtr Where::Resolve(const Params& params) const {
  Placeholders placeholders(params);
  SyntaxPtr syntax = ParseWhere(*this, placeholders);
  placeholders.CheckAllTaken();
  return syntax;
}

}  // namespace lakesift
