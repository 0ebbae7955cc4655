#include "expr/syntax/parser.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/text.h"
#include "expr/syntax/grammar.h"
#include "lakesift/open_options.h"

namespace lakesift {
namespace {

// Whether the next sort key is a name or a number alone. Such a name may be any keyword.
bool AtBareKey(const TokenCursor& in) {
  size_t end = 1;
  if (in.Peek().kind != Token::Kind::kNumber) {
    if (!in.AtName()) return false;
    while (in.At(".", end) && in.AtName(end + 1)) end += 2;
  }
  return in.Peek(end).kind == Token::Kind::kEnd || in.At(",", end) || in.At("ASC", end) ||
         in.At("DESC", end) || in.At("NULLS", end);
}

}  // namespace

const Value* Placeholders::Take(std::string_view name) {
  if (const auto named = params_.named.find(std::string(name)); named != params_.named.end())
    return &named->second;
  size_t index = taken_;
  if (!name.empty()) {
    // $1 is the first positional value.
    size_t number = 0;
    const char* end = name.data() + name.size();
    index = std::from_chars(name.data(), end, number).ptr == end ? number - 1 : SIZE_MAX;
  }
  if (index >= params_.positional.size()) return nullptr;
  taken_ = std::max(taken_, index + 1);
  return &params_.positional[index];
}

void Placeholders::CheckAllTaken() const {
  if (taken_ == params_.positional.size()) return;
  Fail(ErrorKind::kInvalidArgument, "the query has {}, but params has {}",
       Plural(taken_, "placeholder"), Plural(params_.positional.size(), "value"));
}

SyntaxPtr ParseExpression(std::string_view text, Placeholders& placeholders) {
  TokenCursor in(text);
  SyntaxPtr expression = Grammar(in, placeholders).Expression();
  in.ExpectEnd("AND, OR");
  return expression;
}

SyntaxPtr ParseWhere(const Where& where, Placeholders& placeholders) {
  if (const auto* text = std::get_if<std::string>(&where.filter))
    return ParseExpression(*text, placeholders);
  const auto* expr = std::get_if<Expr>(&where.filter);
  return expr != nullptr ? expr->syntax() : nullptr;
}

std::vector<NamedSyntax> ParseNamedList(std::string_view text, Placeholders& placeholders) {
  TokenCursor in(text);
  Grammar grammar(in, placeholders);
  std::vector<NamedSyntax> list;
  do {
    list.push_back({grammar.Expression()});
    // After a name, a second word is more likely the rest of that name.
    const bool may_omit_as = list.back().value->kind != Syntax::Kind::kColumn && in.AtName();
    if (!in.Accept("AS") && !may_omit_as) continue;
    if (!in.AtName()) in.FailExpected("a name");
    list.back().alias = in.Take().text;
  } while (in.Accept(","));
  in.ExpectEnd("AS");
  return list;
}

std::vector<SyntaxPtr> ParseExcluded(std::string_view text) {
  TokenCursor in(text);
  const Params none;
  Placeholders placeholders(none);
  Grammar grammar(in, placeholders);
  in.Expect("*");
  std::vector<SyntaxPtr> excluded;
  if (in.Accept("EXCLUDE")) {
    const bool has_brackets = in.Accept("(");
    do {
      excluded.push_back(grammar.Column());
    } while (has_brackets && in.Accept(","));
    if (has_brackets) in.Expect(")");
  }
  in.ExpectEnd("EXCLUDE");
  return excluded;
}

std::vector<SortTerm> ParseOrder(std::string_view text, Placeholders& placeholders) {
  TokenCursor in(text);
  Grammar grammar(in, placeholders);
  std::vector<SortTerm> terms;
  do {
    SortTerm term{.is_bare = AtBareKey(in)};
    term.value = term.is_bare && in.AtName() ? grammar.Column() : grammar.Expression();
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
