#include "expr/syntax/lexer.h"

#include <algorithm>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/text.h"
#include "expr/syntax/syntax.h"

namespace lakesift {
namespace {

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  Token Next() {
    SkipBlanks();
    start_ = next_;
    const char c = Peek();
    if (next_ == source_.size()) return Make(Token::Kind::kEnd, "");
    if (c == '\'') return Make(Token::Kind::kString, Quoted());
    if (c == '"' || c == '`') return Make(Token::Kind::kQuotedName, Quoted());
    if (AsciiLower(c) == 'x' && Peek(1) == '\'') {
      ++next_;
      return Make(Token::Kind::kHexString, Quoted());
    }
    if (IsDigit(c) || (c == '.' && IsDigit(Peek(1)))) return Make(Token::Kind::kNumber, Number());
    if (IsNameCharacter(c)) return Make(Token::Kind::kWord, Word());
    if (c == '?' || (c == '$' && IsNameCharacter(Peek(1)))) {
      ++next_;
      return Make(Token::Kind::kParameter, c == '$' ? Word() : "");
    }
    for (const std::string_view symbol :
         {",",  "(", ")", "->>", "->", "<=", ">=", "<>", "!=", "==", "::", "||", "//",
          "**", "=", "<", ">",   ".",  "-",  "+",  "*",  "/",  "%",  "^",  "[",  "]"}) {
      if (!source_.substr(next_).starts_with(symbol)) continue;
      next_ += symbol.size();
      return Make(Token::Kind::kSymbol, std::string(symbol));
    }
    Refuse(c == '&'   ? "write AND, not '&'; there are no operators on bits"
           : c == '|' ? "write OR, not '|'; there are no operators on bits"
           : c == '~' ? "write regexp_matches(text, pattern), not '~'"
                      : fmt::format("unexpected '{}'", c));
  }

 private:
  char Peek(size_t ahead = 0) const {
    return next_ + ahead < source_.size() ? source_[next_ + ahead] : '\0';
  }

  Token Make(Token::Kind kind, std::string text) const { return {kind, std::move(text), start_}; }

  [[noreturn]] void Refuse(const std::string& reason) const {
    throw Error(ErrorKind::kInvalidArgument, WithCaret("syntax error: " + reason, source_, start_));
  }

  void SkipBlanks() {
    for (;;) {
      if (IsSpace(Peek())) {
        ++next_;
      } else if (Peek() == '-' && Peek(1) == '-') {
        next_ = std::min(source_.find('\n', next_), source_.size());
      } else if (Peek() == '/' && Peek(1) == '*') {
        const size_t end = source_.find("*/", (start_ = next_) + 2);
        if (end == std::string_view::npos) Refuse("this comment is never closed");
        next_ = end + 2;
      } else {
        return;
      }
    }
  }

  std::string Word() {
    const size_t begin = next_;
    while (IsNameCharacter(Peek())) ++next_;
    return std::string(source_.substr(begin, next_ - begin));
  }

  // Takes anything that looks like a number; the parser judges it.
  std::string Number() {
    while (IsNameCharacter(Peek()) || Peek() == '.' ||
           ((Peek() == '-' || Peek() == '+') && AsciiLower(source_[next_ - 1]) == 'e')) {
      ++next_;
    }
    return std::string(source_.substr(start_, next_ - start_));
  }

  std::string Quoted() {
    const char quote = source_[next_++];
    std::string text;
    while (next_ < source_.size()) {
      const char c = source_[next_++];
      if (c == quote && Peek() != quote) return text;
      if (c == quote) ++next_;
      text += c;
    }
    Refuse("this quote is never closed");
  }

  std::string_view source_;
  size_t start_ = 0;
  size_t next_ = 0;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view source) {
  Lexer lexer(source);
  std::vector<Token> tokens;
  // Long text is mostly a list.
  tokens.reserve(2 * std::ranges::count(source, ',') + 16);
  do {
    if (tokens.size() % 1024 == 1023) CheckCancelled();
    tokens.push_back(lexer.Next());
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

}  // namespace lakesift
