#include "expr/syntax/parser.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "column/calendar.h"
#include "column/text/parse_value.h"
#include "expr/syntax/literal.h"
#include "expr/syntax/token_cursor.h"
#include "lakesift/open_options.h"

namespace lakesift {
namespace {

using Kind = Syntax::Kind;

constexpr std::pair<std::string_view, CompareOp> kComparisons[] = {
    {"=", CompareOp::kEqual},     {"==", CompareOp::kEqual},       {"!=", CompareOp::kNotEqual},
    {"<>", CompareOp::kNotEqual}, {"<", CompareOp::kLess},         {"<=", CompareOp::kLessEqual},
    {">", CompareOp::kGreater},   {">=", CompareOp::kGreaterEqual}};

// Recursive descent, from the loosest operator to the tightest.
class FilterParser {
 public:
  FilterParser(std::string_view text, const Params& params) : in_(text), params_(params) {}

  SyntaxPtr Parse() {
    SyntaxPtr filter = Or();
    in_.ExpectEnd("AND, OR");
    if (positional_used_ < params_.positional.size()) {
      Fail(ErrorKind::kInvalidArgument, "the filter has {}, but params has {}",
           Plural(positional_used_, "placeholder"), Plural(params_.positional.size(), "value"));
    }
    return filter;
  }

 private:
  SyntaxPtr Make(const Token& at, Syntax node) const {
    node.source = in_.source();
    node.position = at.position;
    return MakeSyntax(std::move(node));
  }

  SyntaxPtr Literal(const Token& at, Value value) const {
    return Make(at, {.value = std::move(value)});
  }

  SyntaxPtr NotIf(bool negated, const Token& at, SyntaxPtr node) const {
    return negated ? Make(at, {Kind::kNot, {std::move(node)}}) : node;
  }

  SyntaxPtr Compare(const Token& at, SyntaxPtr left, CompareOp op, SyntaxPtr right) const {
    return Make(
        at, {.kind = Kind::kCompare, .operands = {std::move(left), std::move(right)}, .op = op});
  }

  SyntaxPtr Chain(Kind kind, std::string_view keyword, SyntaxPtr (FilterParser::*operand)()) {
    const Token& start = in_.Peek();
    std::vector<SyntaxPtr> operands;
    do {
      operands.push_back((this->*operand)());
    } while (in_.Accept(keyword));
    return operands.size() == 1 ? operands[0] : Make(start, {kind, std::move(operands)});
  }

  SyntaxPtr Or() {
    if (++depth_ > kMaxFilterDepth) {
      in_.FailAt(in_.Peek(),
                 fmt::format("the filter nests more than {} levels deep", kMaxFilterDepth));
    }
    SyntaxPtr node = Chain(Kind::kOr, "OR", &FilterParser::And);
    --depth_;
    return node;
  }

  SyntaxPtr And() { return Chain(Kind::kAnd, "AND", &FilterParser::Not); }

  SyntaxPtr Not() {
    const Token& start = in_.Peek();
    bool negated = false;
    while (in_.Accept("NOT")) negated = !negated;
    SyntaxPtr node = Comparison();
    while (in_.At("IS")) node = Is(std::move(node));
    return NotIf(negated, start, std::move(node));
  }

  SyntaxPtr Is(SyntaxPtr left) {
    const Token& at = in_.Take();
    const bool negated = in_.Accept("NOT");
    if (in_.Accept("NULL")) return NotIf(negated, at, Make(at, {Kind::kIsNull, {std::move(left)}}));
    if (in_.At("TRUE") || in_.At("FALSE"))
      return NotIf(!negated, at, Make(at, {Kind::kDistinct, {std::move(left), Operand()}}));
    if (!in_.Accept("DISTINCT")) in_.FailExpected("NULL, TRUE, FALSE or DISTINCT FROM");
    in_.Expect("FROM");
    return NotIf(negated, at, Make(at, {Kind::kDistinct, {std::move(left), Operand()}}));
  }

  SyntaxPtr Comparison() {
    SyntaxPtr left = Operand();
    const Token& at = in_.Peek();
    for (const auto& [symbol, op] : kComparisons) {
      if (in_.Accept(symbol)) return Compare(at, std::move(left), op, Operand());
    }
    const bool negated = in_.Accept("NOT");
    if (in_.Accept("IN")) return NotIf(negated, at, In(at, std::move(left)));
    if (in_.Accept("BETWEEN")) {
      SyntaxPtr low = Compare(at, left, CompareOp::kGreaterEqual, Operand());
      in_.Expect("AND");
      SyntaxPtr high = Compare(at, left, CompareOp::kLessEqual, Operand());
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

  SyntaxPtr In(const Token& at, SyntaxPtr left) {
    Syntax in{Kind::kIn, {std::move(left)}};
    if (in_.Peek().kind == Token::Kind::kParameter) {
      in.operands.push_back(Parameter());
    } else {
      Arguments(in.operands);
    }
    return Make(at, std::move(in));
  }

  void Arguments(std::vector<SyntaxPtr>& arguments) {
    in_.Expect("(");
    if (in_.Accept(")")) return;
    do {
      arguments.push_back(Or());
    } while (in_.Accept(","));
    if (!in_.Accept(")")) in_.FailExpected("',' or ')'");
  }

  SyntaxPtr Operand() {
    SyntaxPtr node = Primary();
    while (in_.At("::")) {
      const Token& at = in_.Take();
      node = Make(at, {.kind = Kind::kCast, .operands = {node}, .type = in_.TakeType()});
    }
    if (in_.At("+") || in_.At("-"))
      in_.FailAt(in_.Peek(),
                 "filters have no arithmetic; give the value itself, and dates in quotes, as in "
                 "'2025-03-01'");
    return node;
  }

  SyntaxPtr Primary() {
    const Token& token = in_.Peek();
    if (in_.Accept("(")) {
      SyntaxPtr inner = Or();
      in_.Expect(")");
      return inner;
    }
    if (token.kind == Token::Kind::kNumber || in_.At("-") || in_.At("+")) return Number();
    switch (token.kind) {
      case Token::Kind::kString: return Literal(token, in_.Take().text);
      case Token::Kind::kHexString:
        return Literal(token, Binary{Require(ParseHex(token.text), "pairs of hexadecimal digits")});
      case Token::Kind::kParameter: return Parameter();
      case Token::Kind::kWord: return Word();
      case Token::Kind::kQuotedName:
        return Make(token, {.kind = Kind::kColumn, .names = in_.TakeName()});
      default: in_.FailExpected("a column or a value");
    }
  }

  SyntaxPtr Number() {
    const Token& start = in_.Peek();
    std::string text = !in_.Accept("+") && in_.Accept("-") ? "-" : "";
    if (in_.Peek().kind != Token::Kind::kNumber) in_.FailExpected("a number");
    text += in_.Peek().text;
    Require(ParseScaled(text, 0), "a number");
    int64_t small = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), small);
    if (error == std::errc() && end == text.data() + text.size()) return Literal(start, small);
    return Literal(start, Decimal{std::move(text)});
  }

  SyntaxPtr Parameter() {
    const Token& token = in_.Take();
    size_t index = positional_used_;
    if (const auto named = params_.named.find(token.text); named != params_.named.end())
      return Literal(token, named->second);
    if (!token.text.empty()) {
      // $1 is the first positional value.
      size_t number = 0;
      const char* end = token.text.data() + token.text.size();
      index = std::from_chars(token.text.data(), end, number).ptr == end ? number - 1 : SIZE_MAX;
    }
    if (index >= params_.positional.size())
      in_.FailAt(token, "params has no value for this placeholder");
    positional_used_ = std::max(positional_used_, index + 1);
    return Literal(token, params_.positional[index]);
  }

  SyntaxPtr Word() {
    const Token& token = in_.Peek();
    if (in_.Accept("NULL")) return Literal(token, {});
    if (in_.Accept("TRUE")) return Literal(token, true);
    if (in_.Accept("FALSE")) return Literal(token, false);
    for (const char* keyword : {"AND", "OR", "NOT", "IN", "IS", "LIKE", "ILIKE", "BETWEEN"}) {
      if (in_.At(keyword)) in_.FailExpected("a column or a value");
    }
    if (in_.Peek(1).kind == Token::Kind::kString) {
      if (auto value = TypedLiteral()) return Literal(token, std::move(*value));
    }
    if (!in_.At("(", 1)) return Make(token, {.kind = Kind::kColumn, .names = in_.TakeName()});
    if (const bool is_try = in_.Accept("TRY_CAST"); is_try || in_.Accept("CAST")) {
      in_.Expect("(");
      Syntax cast{Kind::kCast, {Or()}};
      if (is_try) cast.names = {"try_cast"};
      in_.Expect("AS");
      cast.type = in_.TakeType();
      in_.Expect(")");
      return Make(token, std::move(cast));
    }
    Syntax call{.kind = Kind::kCall, .names = {AsciiLowered(in_.Take().text)}};
    Arguments(call.operands);
    return Make(token, std::move(call));
  }

  std::optional<Value> TypedLiteral() {
    const std::string_view text = Trim(in_.Peek(1).text);
    if (in_.Accept("DATE")) {
      auto nanos = ParseInstant(text);
      if (text.find(':') != std::string_view::npos) nanos.reset();
      return Date{
          static_cast<int64_t>(Require(nanos, "a date, such as '2025-03-01'") / kNanosPerDay)};
    }
    if (in_.Accept("TIMESTAMP") || in_.Accept("TIMESTAMPTZ")) {
      return FromNanos<Timestamp>(
          Require(ParseInstant(text), "a timestamp, such as '2025-03-01 12:30:00'"));
    }
    if (in_.Accept("TIME"))
      return Time{Require(ParseTimeOfDay(text), "a time, such as '12:30:00'")};
    if (in_.Accept("INTERVAL"))
      return FromNanos<Duration>(Require(ParseDuration(text), "an interval, such as '90 minutes'"));
    return std::nullopt;
  }

  // Takes the token that `parsed` came from.
  template <typename T>
  T Require(const std::optional<T>& parsed, std::string_view expected) {
    if (!parsed) in_.FailExpected(expected);
    in_.Take();
    return *parsed;
  }

  TokenCursor in_;
  const Params& params_;
  size_t positional_used_ = 0;
  size_t depth_ = 0;
};

}  // namespace

SyntaxPtr ParseFilter(std::string_view text, const Params& params) {
  return FilterParser(text, params).Parse();
}

std::vector<SortTerm> ParseOrder(std::string_view text) {
  TokenCursor in(text);
  std::vector<SortTerm> terms;
  do {
    SortTerm term{in.TakeName()};
    term.descending = !in.Accept("ASC") && in.Accept("DESC");
    if (in.Accept("NULLS")) {
      term.nulls_first = in.Accept("FIRST");
      if (!term.nulls_first && !in.Accept("LAST")) in.FailExpected("FIRST or LAST");
    }
    terms.push_back(std::move(term));
  } while (in.Accept(","));
  in.ExpectEnd("ASC, DESC, NULLS, ','");
  return terms;
}

Schema ParseSchema(std::string_view text) {
  TokenCursor tokens(text);
  Schema schema;
  do {
    std::string name = Join(tokens.TakeName(), ".");
    schema.fields.push_back({std::move(name), tokens.TakeType()});
  } while (tokens.Accept(","));
  tokens.ExpectEnd("','");
  return schema;
}

}  // namespace lakesift
