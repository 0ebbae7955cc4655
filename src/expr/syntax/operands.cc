#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "column/calendar.h"
#include "column/text/parse_value.h"
#include "expr/syntax/grammar.h"

namespace lakesift {
namespace {

bool AtOperatorWord(const TokenCursor& in, size_t ahead = 0) {
  constexpr std::string_view kWords[] = {"AND", "OR",   "NOT",   "IN",
                                         "IS",  "LIKE", "ILIKE", "BETWEEN"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return in.At(word, ahead); });
}

// CASE and INTERVAL are also the names of columns, where no operand can follow them.
bool IsFollowedByOperand(const TokenCursor& in) {
  constexpr std::string_view kFollowers[] = {"AS", "ASC", "DESC", "NULLS", "THEN", "ELSE", "END"};
  const Token::Kind next = in.Peek(1).kind;
  if (next == Token::Kind::kEnd || next == Token::Kind::kSymbol) return in.At("(", 1);
  return !AtOperatorWord(in, 1) &&
         std::ranges::none_of(kFollowers, [&](std::string_view word) { return in.At(word, 1); });
}

std::optional<Interval> UnitAt(const TokenCursor& in, size_t ahead) {
  const Token& token = in.Peek(ahead);
  return token.kind == Token::Kind::kWord ? ParseIntervalUnit(token.text) : std::nullopt;
}

}  // namespace

SyntaxPtr Grammar::Column() {
  const Token& start = in_.Peek();
  return Make(start, {.kind = Kind::kColumn, .names = in_.TakeName()});
}

void Grammar::List(std::string_view closer, std::vector<SyntaxPtr>& items) {
  while (!in_.Accept(closer)) {
    if (!items.empty() && !in_.Accept(",")) in_.FailExpected(fmt::format("',' or '{}'", closer));
    items.push_back(Expression());
  }
}

SyntaxPtr Grammar::Primary() {
  const Token& token = in_.Peek();
  if (std::optional<Value> value = PlainLiteral()) return Literal(token, std::move(*value));
  if (in_.Accept("(")) {
    std::vector<SyntaxPtr> items = {Expression()};
    if (!in_.At(",")) {
      in_.Expect(")");
      return items[0];
    }
    List(")", items);
    return Call(token, kTupleForm, std::move(items));
  }
  switch (token.kind) {
    case Token::Kind::kHexString:
      return Literal(token, Binary{Require(ParseHex(token.text), "pairs of hexadecimal digits")});
    case Token::Kind::kParameter:
      if (const Value* value = placeholders_.Take(in_.Take().text)) return Literal(token, *value);
      in_.FailAt(token, "params has no value for this placeholder");
    case Token::Kind::kWord: return Word();
    case Token::Kind::kQuotedName: return Column();
    default: in_.FailExpected("a column or a value");
  }
}

// A string, or a number with its sign.
std::optional<Value> Grammar::PlainLiteral() {
  if (in_.Peek().kind == Token::Kind::kString) return in_.Take().text;
  const bool has_sign = in_.At("-") || in_.At("+");
  if (in_.Peek(has_sign ? 1 : 0).kind != Token::Kind::kNumber) return std::nullopt;
  std::string text = has_sign && in_.Take().text == "-" ? "-" : "";
  text += in_.Peek().text;
  std::erase(text, '_');
  int64_t small = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), small);
  if (error == std::errc() && end == text.data() + text.size()) {
    in_.Take();
    return small;
  }
  Require(ParseScaled(text, 0), "a number");
  return Decimal{std::move(text)};
}

SyntaxPtr Grammar::Word() {
  const Token& token = in_.Peek();
  if (in_.Accept("NULL")) return Literal(token, {});
  if (in_.Accept("TRUE")) return Literal(token, true);
  if (in_.Accept("FALSE")) return Literal(token, false);
  if (AtOperatorWord(in_)) in_.FailExpected("a column or a value");
  if (in_.At("INTERVAL") && (IsFollowedByOperand(in_) || (in_.At("-", 1) && UnitAt(in_, 3))))
    return Interval();
  if (in_.At("CASE") && IsFollowedByOperand(in_)) return Case();
  if (in_.At("SELECT") && IsFollowedByOperand(in_))
    in_.FailAt(token, "there are no subqueries; give the values as a parameter");
  if (in_.Peek(1).kind == Token::Kind::kString || (in_.At("TIMESTAMP") && in_.At("ZONE", 3))) {
    if (SyntaxPtr literal = TypedLiteral()) return literal;
  }
  if (!in_.At("(", 1)) return Column();
  return in_.At("CAST") || in_.At("TRY_CAST") ? Cast() : FunctionCall();
}

// Null if the word is not a type's.
SyntaxPtr Grammar::TypedLiteral() {
  const Token& token = in_.Peek();
  const std::string_view text = Trim(in_.Peek(1).text);
  if (in_.Accept("DATE")) {
    auto nanos = ParseInstant(text);
    if (text.find(':') != std::string_view::npos) nanos.reset();
    const Int128 days = Require(nanos, "a date, such as '2025-03-01'") / kNanosPerDay;
    return Literal(token, Date{static_cast<int64_t>(days)});
  }
  if (bool has_zone = in_.Accept("TIMESTAMPTZ"); has_zone || in_.Accept("TIMESTAMP")) {
    has_zone |= in_.AcceptZoneClause();
    const Int128 nanos =
        Require(ParseInstant(Trim(in_.Peek().text)), "a timestamp, such as '2025-03-01 12:30:00'");
    return Make(
        token, {.value = FromNanos<Timestamp>(nanos), .type = {.timezone = has_zone ? "UTC" : ""}});
  }
  if (!in_.Accept("TIME")) return nullptr;
  return Literal(token, Time{Require(ParseTimeOfDay(text), "a time, such as '12:30:00'")});
}

SyntaxPtr Grammar::Interval() {
  const Token& token = in_.Take();
  const auto constant = [&](const lakesift::Interval& length) {
    if (length.nanos / kNanosPerSecond != static_cast<int64_t>(length.nanos / kNanosPerSecond))
      in_.FailAt(token, "this interval is too long");
    SyntaxPtr rest = Literal(token, FromNanos<Duration>(length.nanos));
    if (length.months == 0) return rest;
    SyntaxPtr months = Call(token, "to_months", {Literal(token, length.months)});
    return length.nanos == 0 ? months : Call(token, "+", {months, rest});
  };
  const Token& amount = in_.Peek();
  if (amount.kind == Token::Kind::kString && !UnitAt(in_, 1))
    return constant(Require(ParseInterval(Trim(amount.text)), "an interval, such as '90 minutes'"));

  SyntaxPtr count = Primary();
  const Token& unit = in_.Peek();
  const lakesift::Interval one = Require(UnitAt(in_, 0), "a unit, such as HOUR or DAY");
  if (amount.kind == Token::Kind::kString) {
    const auto quoted = ParseInterval(fmt::format("{} {}", Trim(amount.text), unit.text));
    if (!quoted) in_.FailAt(amount, "syntax error: expected a number");
    return constant(*quoted);
  }
  // Engines differ in whether they drop the fraction.
  const auto* const fraction = std::get_if<Decimal>(&count->value.data);
  if (fraction != nullptr && (one.months != 0 || one.nanos > kNanosPerSecond)) {
    in_.FailAt(amount, fmt::format("this takes a whole number; write INTERVAL '{} {}'",
                                   fraction->text, unit.text));
  }
  const auto* const whole = std::get_if<int64_t>(&count->value.data);
  if (whole != nullptr && *whole == static_cast<int32_t>(*whole))
    return constant({*whole * one.months, *whole * one.nanos});
  return Call(token, "to_" + AsciiLowered(unit.text), {std::move(count)});
}

SyntaxPtr Grammar::Case() {
  const Token& token = in_.Take();
  const SyntaxPtr subject = in_.At("WHEN") ? nullptr : Expression();
  std::vector<SyntaxPtr> operands;
  do {
    in_.Expect("WHEN");
    const Token& at = in_.Peek();
    operands.push_back(subject ? Compare(at, Again(subject), CompareOp::kEqual, Expression())
                               : Expression());
    in_.Expect("THEN");
    operands.push_back(Expression());
  } while (in_.At("WHEN"));
  operands.push_back(in_.Accept("ELSE") ? Expression() : Literal(token, {}));
  in_.Expect("END");
  return Call(token, kCaseForm, std::move(operands));
}

SyntaxPtr Grammar::Cast() {
  const bool is_try = in_.At("TRY_CAST");
  const Token& token = in_.Take();
  in_.Expect("(");
  Syntax cast{Kind::kCast, {Expression()}};
  if (is_try) cast.names = {"try_cast"};
  in_.Expect("AS");
  cast.type = in_.TakeType();
  in_.Expect(")");
  return Make(token, std::move(cast));
}

// Takes the first arguments of the functions that SQL also spells with keywords.
void Grammar::ArgumentsWithKeywords(Syntax& call) {
  std::string& name = call.names[0];
  std::vector<SyntaxPtr>& arguments = call.operands;
  if (name == "extract") {
    const Token& part = in_.Take();
    in_.Expect("FROM");
    name = "date_part";
    arguments = {Literal(part, AsciiLowered(part.text)), Expression()};
  } else if (name == "position") {
    const SyntaxPtr part = Operand();
    in_.Expect("IN");
    name = "strpos";
    arguments = {Operand(), part};
  } else if (name == "substring") {
    arguments = {Expression()};
    if (in_.Accept("FROM")) arguments.push_back(Expression());
    if (arguments.size() == 2 && in_.Accept("FOR")) arguments.push_back(Expression());
  } else if (name == "trim") {
    const bool names_ends = IsFollowedByOperand(in_);
    if (names_ends && in_.At("LEADING")) name = "ltrim";
    if (names_ends && in_.At("TRAILING")) name = "rtrim";
    if (names_ends && (name != "trim" || in_.At("BOTH"))) in_.Take();
    if (!(in_.At("FROM") && IsFollowedByOperand(in_))) arguments = {Expression()};
    if (in_.Accept("FROM")) arguments.insert(arguments.begin(), Expression());
  } else if (in_.At("DISTINCT") && IsFollowedByOperand(in_)) {
    in_.Take();
    name += kDistinctSuffix;
  }
}

SyntaxPtr Grammar::FunctionCall() {
  const Token& token = in_.Take();
  Syntax call{.kind = Kind::kCall, .names = {AsciiLowered(token.text)}};
  in_.Expect("(");
  if (call.IsCall("count") && (in_.Accept("*") || in_.At(")"))) call.names = {"count_star"};
  ArgumentsWithKeywords(call);
  List(")", call.operands);
  if (in_.At("OVER")) in_.FailAt(in_.Peek(), "there are no window functions");
  if (!in_.At("FILTER") || !in_.At("(", 1)) return Make(token, std::move(call));

  // An aggregate passes over nulls, so its FILTER is a CASE.
  const Token& filter = in_.Take();
  in_.Take();
  in_.Accept("WHERE");
  if (call.IsCall("count_star")) call = {Kind::kCall, {Literal(filter, 1)}, {}, {"count"}};
  if (call.operands.size() != 1) in_.FailAt(filter, "FILTER follows an aggregate");
  call.operands = {Call(filter, kCaseForm, {Expression(), call.operands[0], Literal(filter, {})})};
  in_.Expect(")");
  return Make(token, std::move(call));
}

}  // namespace lakesift
