#pragma once

#include <memory>
#include <string>
#include <vector>

#include "expr/syntax/lexer.h"
#include "lakesift/types.h"

namespace lakesift {

// Walks the tokens of SQL text, and parses the pieces that filters, sort orders and schemas share.
// Every failure is an Error with a caret.
class TokenCursor {
 public:
  explicit TokenCursor(std::string_view text);

  const std::shared_ptr<const std::string>& source() const { return source_; }
  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();

  // Whether a token is this symbol, or this keyword in any case.
  bool At(std::string_view text, size_t ahead = 0) const;
  // Whether it is a word, or a name in quotes.
  bool AtName(size_t ahead = 0) const;
  // Takes the next token if At(text).
  bool Accept(std::string_view text);
  void Expect(std::string_view text);
  void ExpectEnd(std::string_view alternatives) const;

  // The parts of a dotted name.
  std::vector<std::string> TakeName();
  // A SQL type, such as BIGINT or DECIMAL(10, 2).
  DataType TakeType();
  // Takes WITH or WITHOUT TIME ZONE, if that is next. Returns whether it was the first.
  bool AcceptZoneClause();

  [[noreturn]] void FailExpected(std::string_view what) const;
  [[noreturn]] void FailAt(const Token& token, const std::string& message) const;

 private:
  int TakeSmallNumber();

  std::shared_ptr<const std::string> source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  size_t end_of_name_ = SIZE_MAX;  // Of the last one that had no quotes.
};

// What TakeType reads as `type`; or its Arrow name, if SQL has none.
std::string SqlNameOf(const DataType& type);

}  // namespace lakesift
