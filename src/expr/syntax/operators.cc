#include <algorithm>

#include "base/fail.h"
#include "expr/syntax/grammar.h"

namespace lakesift {
namespace {

constexpr std::pair<std::string_view, CompareOp> kComparisons[] = {
    {"=", CompareOp::kEqual},     {"==", CompareOp::kEqual},       {"!=", CompareOp::kNotEqual},
    {"<>", CompareOp::kNotEqual}, {"<", CompareOp::kLess},         {"<=", CompareOp::kLessEqual},
    {">", CompareOp::kGreater},   {">=", CompareOp::kGreaterEqual}};

// With how tightly each binds. All group from the left.
constexpr std::pair<std::string_view, int> kOperators[] = {
    {"||", 0}, {"->", 0}, {"->>", 0}, {"+", 1}, {"-", 1}, {"*", 2},
    {"/", 2},  {"//", 2}, {"%", 2},   {"^", 3}, {"**", 3}};

// Null if the next token is none of the table's symbols.
template <typename Entry, size_t Size>
const Entry* FindSymbol(const TokenCursor& in, const Entry (&table)[Size]) {
  if (in.Peek().kind != Token::Kind::kSymbol) return nullptr;
  const Entry* const found = std::ranges::find(table, in.Peek().text, &Entry::first);
  return found != std::end(table) ? found : nullptr;
}

}  // namespace

SyntaxPtr Grammar::Make(const Token& at, Syntax node) const {
  node.source = in_.source();
  node.position = at.position;
  return MakeSyntax(std::move(node));
}

SyntaxPtr Grammar::Literal(const Token& at, Value value) const {
  return Make(at, {.value = std::move(value)});
}

SyntaxPtr Grammar::Call(const Token& at, std::string name, std::vector<SyntaxPtr> operands) const {
  return Make(at,
              {.kind = Kind::kCall, .operands = std::move(operands), .names = {std::move(name)}});
}

SyntaxPtr Grammar::Compare(const Token& at, SyntaxPtr left, CompareOp op, SyntaxPtr right) const {
  return Make(at,
              {.kind = Kind::kCompare, .operands = {std::move(left), std::move(right)}, .op = op});
}

SyntaxPtr Grammar::NotIf(bool negated, const Token& at, SyntaxPtr node) const {
  return negated ? Make(at, {Kind::kNot, {std::move(node)}}) : node;
}

const SyntaxPtr& Grammar::Again(const SyntaxPtr& node) {
  if ((repeated_ += node->size) > kMostRepeatedNodes + in_.source()->size())
    FailAt(*node, ErrorKind::kInvalidArgument, "BETWEEN and CASE repeat this operand too often");
  return node;
}

SyntaxPtr Grammar::Chain(Kind kind, std::string_view keyword, SyntaxPtr (Grammar::*operand)()) {
  const Token& start = in_.Peek();
  SyntaxPtr first = (this->*operand)();
  if (!in_.At(keyword)) return first;
  std::vector<SyntaxPtr> operands = {std::move(first)};
  while (in_.Accept(keyword)) operands.push_back((this->*operand)());
  return Make(start, {kind, std::move(operands)});
}

SyntaxPtr Grammar::Expression() { return Chain(Kind::kOr, "OR", &Grammar::And); }

SyntaxPtr Grammar::And() { return Chain(Kind::kAnd, "AND", &Grammar::Not); }

SyntaxPtr Grammar::Not() {
  const Token& start = in_.Peek();
  bool negated = false;
  while (in_.Accept("NOT")) negated = !negated;
  SyntaxPtr node = Comparison();
  while (in_.At("IS")) node = Is(std::move(node));
  return NotIf(negated, start, std::move(node));
}

SyntaxPtr Grammar::Is(SyntaxPtr left) {
  const Token& at = in_.Take();
  const bool negated = in_.Accept("NOT");
  if (in_.Accept("NULL")) return NotIf(negated, at, Make(at, {Kind::kIsNull, {std::move(left)}}));
  if (in_.At("TRUE") || in_.At("FALSE"))
    return NotIf(!negated, at, Make(at, {Kind::kDistinct, {std::move(left), Operand()}}));
  if (!in_.Accept("DISTINCT")) in_.FailExpected("NULL, TRUE, FALSE or DISTINCT FROM");
  in_.Expect("FROM");
  return NotIf(negated, at, Make(at, {Kind::kDistinct, {std::move(left), Operand()}}));
}

SyntaxPtr Grammar::Comparison() {
  SyntaxPtr left = Operand();
  const Token& at = in_.Peek();
  if (const auto* comparison = FindSymbol(in_, kComparisons)) {
    in_.Take();
    if (comparison->second == CompareOp::kEqual && in_.At("ANY") && in_.At("(", 1)) {
      in_.Take();
      in_.Take();
      SyntaxPtr test = In(at, std::move(left));
      in_.Expect(")");
      return test;
    }
    SyntaxPtr right = Operand();
    if (right->IsCall("||") && FindSymbol(in_, kComparisons) != nullptr)
      FailAt(*right, ErrorKind::kInvalidArgument, "syntax error: write OR; '||' joins text");
    return Compare(at, std::move(left), comparison->second, std::move(right));
  }
  if (at.kind != Token::Kind::kWord) return left;
  const bool negated = in_.Accept("NOT");
  if (in_.Accept("IN")) return NotIf(negated, at, In(at, std::move(left)));
  if (in_.Accept("BETWEEN")) {
    SyntaxPtr low = Compare(at, left, CompareOp::kGreaterEqual, Operand());
    in_.Expect("AND");
    SyntaxPtr high = Compare(at, Again(left), CompareOp::kLessEqual, Operand());
    return NotIf(negated, at, Make(at, {Kind::kAnd, {std::move(low), std::move(high)}}));
  }
  if (in_.At("LIKE") || in_.At("ILIKE")) {
    Syntax like{in_.At("LIKE") ? Kind::kLike : Kind::kILike, {std::move(left)}};
    in_.Take();
    like.operands.push_back(Operand());
    if (in_.Accept("ESCAPE")) like.operands.push_back(Operand());
    return NotIf(negated, at, Make(at, std::move(like)));
  }
  if (negated) in_.FailExpected("IN, BETWEEN, LIKE or ILIKE");
  return left;
}

SyntaxPtr Grammar::In(const Token& at, SyntaxPtr left) {
  // So many members have a node each, and so a place for errors. Later constants share one.
  constexpr size_t kPlacedMembers = 64;
  if (in_.AtName()) return Call(at, "list_contains", {Suffixed(), std::move(left)});
  Syntax in{Kind::kIn, {std::move(left)}};
  if (in_.Peek().kind == Token::Kind::kParameter) {
    in.operands.push_back(Primary());
    return Make(at, std::move(in));
  }
  const std::string_view closer = in_.Accept("[") ? "]" : ")";
  if (closer == ")") in_.Expect("(");
  Value::List constants;
  for (bool is_first = true; !in_.Accept(closer); is_first = false) {
    if (!is_first && !in_.Accept(",")) in_.FailExpected(fmt::format("',' or '{}'", closer));
    const bool is_lone = in.operands.size() > kPlacedMembers && in_.At(",", in_.At("-") ? 2 : 1);
    if (std::optional<Value> constant = is_lone ? PlainLiteral() : std::nullopt) {
      constants.push_back(std::move(*constant));
    } else {
      in.operands.push_back(Expression());
    }
  }
  if (!constants.empty()) in.operands.push_back(Literal(at, Value::ListOf(std::move(constants))));
  return Make(at, std::move(in));
}

SyntaxPtr Grammar::Operand(int least_strength) {
  SyntaxPtr left = Signed();
  while (in_.At("AT") && in_.At("TIME", 1)) {
    const Token& at = in_.Take();
    in_.Take();
    in_.Expect("ZONE");
    left = Call(at, "timezone", {Signed(), left});
  }
  for (;;) {
    const auto* const op = FindSymbol(in_, kOperators);
    if (op == nullptr || op->second < least_strength) return left;
    const Token& at = in_.Take();
    left = Call(at, at.text, {left, Operand(op->second + 1)});
  }
}

// Every way of nesting comes through here.
SyntaxPtr Grammar::Signed() {
  const Token& at = in_.Peek();
  if (++depth_ > kMaxFilterDepth)
    in_.FailAt(at, fmt::format("the expression nests more than {} levels deep", kMaxFilterDepth));
  SyntaxPtr node;
  if ((in_.At("-") || in_.At("+")) && in_.Peek(1).kind != Token::Kind::kNumber) {
    in_.Take();
    node = at.text == "-" ? Call(at, "-", {Signed()}) : Signed();
  } else {
    node = Suffixed();
  }
  --depth_;
  return node;
}

SyntaxPtr Grammar::Suffixed() {
  for (SyntaxPtr node = Primary();;) {
    const Token& at = in_.Peek();
    if (in_.Accept("::")) {
      node = Make(at, {.kind = Kind::kCast, .operands = {node}, .type = in_.TakeType()});
    } else if (in_.Accept("[")) {
      node = Call(at, kItemForm, {node, Expression()});
      in_.Expect("]");
    } else if (in_.At(".") && in_.AtName(1)) {
      in_.Take();
      const Token& field = in_.Take();
      node = Call(at, kItemForm, {node, Literal(field, field.text)});
    } else {
      return node;
    }
  }
}

}  // namespace lakesift
