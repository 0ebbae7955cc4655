#pragma once

#include <optional>
#include <span>

#include "expr/syntax/parser.h"
#include "expr/syntax/token_cursor.h"

namespace lakesift {

// Parses expressions by recursive descent. Operators bind as in PostgreSQL.
class Grammar {
 public:
  // Both must outlive this.
  Grammar(TokenCursor& in, Placeholders& placeholders) : in_(in), placeholders_(placeholders) {}

  SyntaxPtr Expression();
  SyntaxPtr Column();

 private:
  using Kind = Syntax::Kind;

  // In operators.cc, from the loosest to the tightest.
  SyntaxPtr Chain(Kind kind, std::string_view keyword, SyntaxPtr (Grammar::*operand)());
  SyntaxPtr And();
  SyntaxPtr Not();
  SyntaxPtr Is(SyntaxPtr left);
  SyntaxPtr Comparison();
  SyntaxPtr In(const Token& at, SyntaxPtr left);
  SyntaxPtr Operand(int least_strength = 0);
  SyntaxPtr Signed();
  SyntaxPtr Suffixed();

  // In operands.cc.
  SyntaxPtr Primary();
  SyntaxPtr Word();
  std::optional<Value> PlainLiteral();
  SyntaxPtr TypedLiteral();
  SyntaxPtr Interval();
  SyntaxPtr Case();
  SyntaxPtr Cast();
  SyntaxPtr FunctionCall();
  void ArgumentsWithKeywords(Syntax& call);
  void List(std::string_view closer, std::vector<SyntaxPtr>& items);
  // Takes the token that `parsed` came from.
  template <typename T>
  T Require(const std::optional<T>& parsed, std::string_view expected) {
    if (!parsed) in_.FailExpected(expected);
    in_.Take();
    return *parsed;
  }

  SyntaxPtr Make(const Token& at, Syntax node) const;
  SyntaxPtr Literal(const Token& at, Value value) const;
  SyntaxPtr Call(const Token& at, std::string name, std::vector<SyntaxPtr> operands) const;
  SyntaxPtr Compare(const Token& at, SyntaxPtr left, CompareOp op, SyntaxPtr right) const;
  SyntaxPtr NotIf(bool negated, const Token& at, SyntaxPtr node) const;
  // For a node that is used once more than it is written.
  const SyntaxPtr& Again(const SyntaxPtr& node);

  TokenCursor& in_;
  Placeholders& placeholders_;
  size_t depth_ = 0;
  size_t repeated_ = 0;
};

}  // namespace lakesift
