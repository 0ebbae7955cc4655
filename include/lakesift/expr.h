#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "lakesift/types.h"
#include "lakesift/value.h"

namespace lakesift {

struct Syntax;

// A filter, or a part of one, built without text:
//
//   Col("status") >= 500 && Col("url").Like("%cart%")
//
// Immutable and cheap to copy. Names and types are checked when it is given to a scan.
class Expr {
 public:
  // A constant.
  template <std::convertible_to<Value> T>
  // NOLINTNEXTLINE(google-explicit-constructor,bugprone-forwarding-reference-overload)
  Expr(T&& constant) : Expr(Literal(std::forward<T>(constant))) {}
  explicit Expr(std::shared_ptr<const Syntax> syntax) : syntax_(std::move(syntax)) {}  // Internal.

  // Throws an Error with a caret under a syntax error.
  static Expr Parse(std::string_view text, const Params& params = {});

  // Each of these means what its namesake does in a filter's text.
  Expr In(Value::List members) const;
  // Both ends are included.
  Expr Between(const Expr& low, const Expr& high) const;
  Expr IsNull() const;
  Expr IsNotNull() const;
  Expr IsDistinctFrom(const Expr& other) const;
  Expr IsNan() const;
  Expr Like(std::string pattern) const;
  Expr ILike(std::string pattern) const;
  Expr StartsWith(std::string prefix) const;
  Expr EndsWith(std::string suffix) const;
  Expr Contains(std::string part) const;
  // Whether a regular expression, in RE2's syntax, matches anywhere in the text.
  Expr Matches(std::string regex) const;
  Expr ListContains(Value item) const;
  Expr Lower() const;
  Expr Cast(DataType type) const;

  // As SQL, for people to read: long lists are cut short.
  std::string ToString() const;
  const std::shared_ptr<const Syntax>& syntax() const { return syntax_; }  // Internal.

  friend Expr operator==(const Expr& left, const Expr& right);
  friend Expr operator!=(const Expr& left, const Expr& right);
  friend Expr operator<(const Expr& left, const Expr& right);
  friend Expr operator<=(const Expr& left, const Expr& right);
  friend Expr operator>(const Expr& left, const Expr& right);
  friend Expr operator>=(const Expr& left, const Expr& right);
  friend Expr operator&&(const Expr& left, const Expr& right);
  friend Expr operator||(const Expr& left, const Expr& right);
  Expr operator!() const;
  friend Expr operator+(const Expr& left, const Expr& right);
  friend Expr operator-(const Expr& left, const Expr& right);
  friend Expr operator*(const Expr& left, const Expr& right);
  friend Expr operator/(const Expr& left, const Expr& right);
  friend Expr operator%(const Expr& left, const Expr& right);
  Expr operator-() const;
  // An item of a list, from 1, or the value of a map's key.
  Expr operator[](const Expr& key) const;

 private:
  static Expr Literal(Value constant);

  std::shared_ptr<const Syntax> syntax_;
};

// A column, and then the fields of structs on the way down: Col("geo", "city").
Expr ColumnAt(std::vector<std::string> path);
template <typename... Names>
Expr Col(Names&&... path) {
  return ColumnAt({std::string(std::forward<Names>(path))...});
}

// Any function or operator of docs/filters.md: Call("date_trunc", {"day", Col("ts")}).
Expr Call(std::string_view function, const std::vector<Expr>& arguments = {});

// The value beside the first condition that is true.
Expr Case(const std::vector<std::pair<Expr, Expr>>& branches, const Expr& otherwise = Value());

// AND and OR of many parts, in linear time.
Expr And(const std::vector<Expr>& parts);
Expr Or(const std::vector<Expr>& parts);

// A filter as SQL text or as an Expr. The default keeps every row.
struct Where {
  // NOLINTBEGIN(google-explicit-constructor): either form is written in place.
  Where() = default;
  Where(const char* text) : filter(std::string(text)) {}
  Where(std::string text) : filter(std::move(text)) {}
  Where(Expr expr) : filter(std::move(expr)) {}
  // NOLINTEND(google-explicit-constructor)

  // Null when there is no filter.
  std::shared_ptr<const Syntax> Resolve(const Params& params) const;

  std::variant<std::monostate, std::string, Expr> filter;
};

}  // namespace lakesift
