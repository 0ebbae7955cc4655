#include "expr/syntax/token_cursor.h"

#include <algorithm>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "expr/syntax/syntax.h"

namespace lakesift {
namespace {

constexpr std::pair<std::string_view, TypeId> kTypeNames[] = {
    {"boolean", TypeId::kBool},        {"bool", TypeId::kBool},
    {"tinyint", TypeId::kInt8},        {"int8", TypeId::kInt8},
    {"smallint", TypeId::kInt16},      {"int16", TypeId::kInt16},
    {"integer", TypeId::kInt32},       {"int", TypeId::kInt32},
    {"int32", TypeId::kInt32},         {"bigint", TypeId::kInt64},
    {"int64", TypeId::kInt64},         {"utinyint", TypeId::kUInt8},
    {"uint8", TypeId::kUInt8},         {"usmallint", TypeId::kUInt16},
    {"uint16", TypeId::kUInt16},       {"uinteger", TypeId::kUInt32},
    {"uint32", TypeId::kUInt32},       {"ubigint", TypeId::kUInt64},
    {"uint64", TypeId::kUInt64},       {"real", TypeId::kFloat32},
    {"float", TypeId::kFloat32},       {"float32", TypeId::kFloat32},
    {"double", TypeId::kFloat64},      {"float64", TypeId::kFloat64},
    {"decimal", TypeId::kDecimal128},  {"numeric", TypeId::kDecimal128},
    {"date", TypeId::kDate32},         {"time", TypeId::kTime64},
    {"timestamp", TypeId::kTimestamp}, {"timestamptz", TypeId::kTimestamp},
    {"interval", TypeId::kDuration},   {"varchar", TypeId::kString},
    {"text", TypeId::kString},         {"string", TypeId::kString},
    {"int4", TypeId::kInt32},          {"float8", TypeId::kFloat64},
    {"datetime", TypeId::kTimestamp},  {"json", TypeId::kString},
    {"blob", TypeId::kBinary},         {"binary", TypeId::kBinary},
};

// Of those that may follow a name.
bool IsNearKeyword(std::string_view word) {
  constexpr std::string_view kKeywords[] = {"AND", "ASC", "BETWEEN", "DESC", "LIKE", "NULLS"};
  return std::any_of(std::begin(kKeywords), std::end(kKeywords),
                     [&](std::string_view keyword) { return EditDistance(word, keyword) <= 1; });
}

}  // namespace

TokenCursor::TokenCursor(std::string_view text)
    : source_(std::make_shared<const std::string>(text)), tokens_(Tokenize(text)) {}

const Token& TokenCursor::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenCursor::Take() {
  if (next_ % 256 == 0) CheckCancelled();
  const Token& token = Peek();
  ++next_;
  return token;
}

bool TokenCursor::At(std::string_view text, size_t ahead) const {
  const Token& token = Peek(ahead);
  return (token.kind == Token::Kind::kWord || token.kind == Token::Kind::kSymbol) &&
         token.text.size() == text.size() && EqualsIgnoringCase(token.text, text);
}

bool TokenCursor::AtName(size_t ahead) const {
  return Peek(ahead).kind == Token::Kind::kWord || Peek(ahead).kind == Token::Kind::kQuotedName;
}

bool TokenCursor::Accept(std::string_view text) {
  if (!At(text)) return false;
  ++next_;
  return true;
}

void TokenCursor::Expect(std::string_view text) {
  if (!Accept(text)) FailExpected(IsNameCharacter(text[0]) ? std::string(text) : Quote(text, '\''));
}

void TokenCursor::ExpectEnd(std::string_view alternatives) const {
  if (Peek().kind == Token::Kind::kEnd) return;
  const bool may_be_one_name =
      next_ == end_of_name_ && Peek().kind == Token::Kind::kWord && !IsNearKeyword(Peek().text);
  FailExpected(fmt::format("{} or the end{}", alternatives,
                           may_be_one_name ? "; a name with spaces goes in double quotes" : ""));
}

std::vector<std::string> TokenCursor::TakeName() {
  std::vector<std::string> parts;
  do {
    if (!AtName()) FailExpected("a name");
    parts.push_back(Take().text);
  } while (Accept("."));
  if (tokens_[next_ - 1].kind == Token::Kind::kWord) end_of_name_ = next_;
  return parts;
}

DataType TokenCursor::TakeType() {
  if (Accept("HUGEINT")) return DecimalType(38, 0);
  const auto* entry = std::find_if(std::begin(kTypeNames), std::end(kTypeNames),
                                   [&](const auto& name) { return At(name.first); });
  if (entry == std::end(kTypeNames))
    FailExpected("a type, such as BIGINT, DOUBLE, DATE or VARCHAR");
  const Token& name = Take();
  DataType type{entry->second};
  if (type.id == TypeId::kFloat64) Accept("PRECISION");
  if (type.id >= TypeId::kTime64 && type.id <= TypeId::kDuration) type.unit = TimeUnit::kMicro;
  // A length is not enforced, as in DuckDB.
  if (type.id == TypeId::kString && Accept("(")) {
    TakeSmallNumber();
    Expect(")");
  }
  if (entry->first == "timestamptz" || (type.id == TypeId::kTimestamp && AcceptZoneClause()))
    type.timezone = "UTC";
  if (!IsDecimal(type.id)) return type;
  if (!Accept("(")) return DecimalType(38, 9);
  const int precision = TakeSmallNumber();
  const int scale = Accept(",") ? TakeSmallNumber() : 0;
  Expect(")");
  if (precision < 1 || precision > 76 || scale > precision) {
    FailAt(name, "a decimal has 1 to 76 digits, and a scale no larger than that");
  }
  return DecimalType(precision, scale);
}

bool TokenCursor::AcceptZoneClause() {
  const bool has_zone = At("WITH");
  if (!(has_zone || At("WITHOUT")) || !At("TIME", 1) || !At("ZONE", 2)) return false;
  next_ += 3;
  return has_zone;
}

std::string SqlNameOf(const DataType& type) {
  if (IsDecimal(type.id)) return fmt::format("decimal({}, {})", type.precision, type.scale);
  for (const auto& [name, id] : kTypeNames) {
    if (id == type.id && TokenCursor(name).TakeType() == type) return std::string(name);
  }
  return type.ToString();
}

int TokenCursor::TakeSmallNumber() {
  const std::string& digits = Peek().text;
  if (Peek().kind != Token::Kind::kNumber || digits.size() > 8 ||
      !std::all_of(digits.begin(), digits.end(), IsDigit)) {
    FailExpected("a number of digits");
  }
  return std::stoi(Take().text);
}

void TokenCursor::FailExpected(std::string_view what) const {
  const bool at_end = Peek().kind == Token::Kind::kEnd;
  FailAt(Peek(),
         fmt::format("syntax error: expected {}{}", what, at_end ? ", but the text ends" : ""));
}

void TokenCursor::FailAt(const Token& token, const std::string& message) const {
  throw Error(ErrorKind::kInvalidArgument, WithCaret(message, *source_, token.position));
}

}  // namespace lakesift
