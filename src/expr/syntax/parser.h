#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/syntax/syntax.h"
#include "lakesift/expr.h"

// All of these throw an Error with a caret under the place that is wrong.
namespace lakesift {

// Gives the values of `params` to the placeholders of one or more texts, in turn.
class Placeholders {
 public:
  // `params` must outlive this.
  explicit Placeholders(const Params& params) : params_(params) {}

  // For `$name`, `$1` or, with no name, `?`. Null if there is none.
  const Value* Take(std::string_view name);
  // Throws if a positional value has not been taken.
  void CheckAllTaken() const;

 private:
  const Params& params_;
  size_t taken_ = 0;
};

// Placeholders become literals.
SyntaxPtr ParseExpression(std::string_view text, Placeholders& placeholders);
// Null when there is no filter.
SyntaxPtr ParseWhere(const Where& where, Placeholders& placeholders);

struct NamedSyntax {
  SyntaxPtr value;
  std::optional<std::string> alias{};
};

// Such as "a + b AS total, max(ts)".
std::vector<NamedSyntax> ParseNamedList(std::string_view text, Placeholders& placeholders);

// The columns that "*" or "* EXCLUDE (a, b)" leaves out.
std::vector<SyntaxPtr> ParseExcluded(std::string_view text);

struct SortTerm {
  SyntaxPtr value;
  bool is_bare = false;  // A name or a number, without even brackets.
  bool descending = false;
  bool nulls_first = false;
};

// Such as "ts DESC NULLS FIRST, a * b".
std::vector<SortTerm> ParseOrder(std::string_view text, Placeholders& placeholders);

}  // namespace lakesift
