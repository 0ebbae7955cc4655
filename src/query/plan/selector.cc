#include "query/plan/selector.h"
#include "expr/bind/variant_parts.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "base/fail.h"
#include "base/text.h"
#include "column/type_traits.h"
#include "expr/bind/operand.h"
#include "expr/syntax/shorthand.h"
#include "table/pandas_metadata.h"

namespace lakesift {
namespace {

using Kind = Syntax::Kind;

bool IsStar(std::string_view entry, std::span<const Field> fields) {
  const std::string_view text = Trim(entry);
  const bool has_form = entry == "*" || (text.starts_with('*') &&
                                         AsciiLowered(Trim(text.substr(1))).starts_with("exclude"));
  return has_form && std::ranges::count(fields, entry, &Field::name) == 0;
}

bool LooksLikeExpression(std::string_view text) {
  const std::string lower = AsciiLowered(text);
  return text.find_first_of("+-*/%^()[]|&~'=<>?$:") != std::string::npos ||
         lower.find(" as ") != std::string::npos || lower.find(" when ") != std::string::npos;
}

[[noreturn]] void FailNamedTwice(std::string_view name) {
  Fail(ErrorKind::kInvalidArgument, "the column '{}' is named twice", name);
}

}  // namespace

std::optional<size_t> PlaceOfOthers(std::span<const std::string> names,
                                    std::span<const Field> fields) {
  if (names.empty()) return 0;
  const auto star =
      std::ranges::find_if(names, [&](const std::string& name) { return IsStar(name, fields); });
  return star != names.end() ? std::optional<size_t>(star - names.begin()) : std::nullopt;
}

SyntaxPtr ColumnSyntax(std::span<const Field> fields, FieldPath path) {
  std::vector<std::string> names(path.size());
  for (; !path.empty(); path.pop_back()) names[path.size() - 1] = FieldAt(fields, path).name;
  return MakeSyntax({.kind = Kind::kColumn, .names = std::move(names)});
}

std::string EntryText(const Syntax& value, std::string_view name) {
  return ToTypedString(value) + " AS " + Quote(name, '"');
}

std::string OrderText(std::span<const SortKey> keys) {
  std::vector<std::string> parts;
  for (const SortKey& key : keys) {
    parts.push_back(fmt::format("({}){}{}", ToTypedString(*key.syntax),
                                key.descending ? " DESC" : "",
                                key.nulls_first ? " NULLS FIRST" : ""));
  }
  return Join(parts, ", ");
}

std::vector<std::string> Selector::AddEntries(std::vector<std::string> entries) {
  ColumnSlots& slots = scope_.slots;
  std::optional<size_t> star = entries.empty() ? std::optional<size_t>(0) : std::nullopt;
  std::vector<SyntaxPtr> excluded;
  std::unordered_set<size_t> named;
  for (std::string& entry : entries) {
    if (IsStar(entry, slots.listed())) {
      if (star) Fail(ErrorKind::kInvalidArgument, "the columns have '*' twice");
      star = outputs_.size();
      excluded = ParseExcluded(entry);
      continue;
    }
    try {
      outputs_.push_back({slots.AddByText(entry)});
    } catch (const Error& as_name) {
      const std::vector<NamedSyntax> parsed = ParseOther(entry, as_name);
      if (parsed.size() > 1)
        FailAt(*parsed[1].value, ErrorKind::kInvalidArgument, "give several columns as a list");
      const NamedSyntax& column = parsed[0];
      Add({Resolve(column.value), column.alias.value_or(DefaultNameOf(*column.value))});
      entry = EntryText(*expressions_.back().syntax, expressions_.back().name);
      continue;
    }
    if (!named.insert(outputs_.back().index).second)
      FailNamedTwice(slots.field(outputs_.back().index).name);
  }
  if (star) InsertOthers(*star, excluded);
  CheckNamesDiffer();
  return entries;
}

// An expression stands in for the column whose name it takes.
void Selector::InsertOthers(size_t place, std::span<const SyntaxPtr> excluded) {
  ColumnSlots& slots = scope_.slots;
  const std::span<const Field> fields = slots.listed();
  std::vector<bool> is_left_out(fields.size());
  std::unordered_set<std::string_view> taken;
  for (const Output& output : outputs_) {
    if (!output.is_plain) {
      taken.insert(expressions_[output.index].name);
    } else if (const FieldPath& path = slots.columns()[output.index].path;
               path.size() == 1 && path[0] < fields.size()) {
      is_left_out[path[0]] = true;
    }
  }
  // Slots of their own, so that these columns are not read.
  ColumnSlots unread(fields, fields.size());
  for (const SyntaxPtr& column : excluded) {
    const size_t slot = At(*column, [&] { return unread.Add(column->names); });
    const FieldPath& path = unread.columns()[slot].path;
    if (path.size() > 1)
      FailAt(*column, ErrorKind::kInvalidArgument, "EXCLUDE takes columns, and no field of one");
    is_left_out[path[0]] = true;
  }
  std::vector<Output> others;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (!is_left_out[i] && !taken.contains(fields[i].name))
      others.push_back({slots.Add(FieldPath{i})});
  }
  outputs_.insert(outputs_.begin() + static_cast<ptrdiff_t>(place), others.begin(), others.end());
  if (outputs_.empty() && !excluded.empty())
    FailAt(*excluded.back(), ErrorKind::kInvalidArgument, "EXCLUDE leaves no column");
}

void Selector::Add(const NamedSyntax& column) {
  Expression expression{column.alias.value_or(DefaultNameOf(*column.value)), column.value,
                        BindValue(*column.value, scope_)};
  by_name_.try_emplace(AsciiLowered(expression.name), expressions_.size());
  outputs_.push_back({expressions_.size(), false});
  expressions_.push_back(std::move(expression));
}

// Two columns of a table may have one name, so only expressions are held to this.
void Selector::CheckNamesDiffer() const {
  if (is_plain()) return;
  std::unordered_set<std::string_view> names;
  for (const Output& output : outputs_) {
    if (output.is_plain) names.insert(scope_.slots.field(output.index).name);
  }
  for (const Expression& expression : expressions_) {
    if (!names.insert(expression.name).second) FailNamedTwice(expression.name);
  }
}

std::vector<NamedSyntax> Selector::Parse(const std::string& entry) {
  try {
    const size_t slot = scope_.slots.AddByText(entry);
    return {{ColumnSyntax(scope_.slots.fields(), scope_.slots.columns()[slot].path)}};
  } catch (const Error& as_name) {
    return ParseOther(entry, as_name);
  }
}

// Text that was surely meant as a name gets the error that it had as one.
std::vector<NamedSyntax> Selector::ParseOther(const std::string& entry, const Error& as_name) {
  std::vector<NamedSyntax> parsed;
  try {
    parsed = ParseNamedList(entry, placeholders_);
  } catch (const Error&) {
    if (LooksLikeExpression(entry)) throw;
    throw as_name;
  }
  const auto is_column = [](const Syntax& part) { return part.kind == Kind::kColumn; };
  const auto is_known = [&](const Syntax& part) {
    return is_column(part) &&
           (by_name_.contains(AsciiLowered(part.names[0])) || ClockCallNamed(part) ||
            At(part, [&] { return scope_.slots.Has(part.names[0]); }));
  };
  const Syntax& first = *parsed[0].value;
  const bool is_near_a_name =
      std::string_view(as_name.what()).find("did you mean") != std::string_view::npos;
  if (parsed.size() == 1 && !parsed[0].alias && HasPart(first, is_column) &&
      !HasPart(first, is_known) && (is_column(first) || is_near_a_name))
    throw as_name;
  return parsed;
}

SyntaxPtr Selector::Resolve(const SyntaxPtr& node) {
  return Rewritten(node, [&](const Syntax& part) -> SyntaxPtr {
    if (part.kind != Kind::kColumn) return nullptr;
    const auto alias = is_plain() ? by_name_.end() : by_name_.find(AsciiLowered(part.names[0]));
    SyntaxPtr meant =
        alias != by_name_.end() ? expressions_[alias->second].syntax : ClockCallNamed(part);
    if (!meant || At(part, [&] { return scope_.slots.Has(part.names[0]); })) return nullptr;
    if ((repeated_ += meant->size - 1) > kMostRepeatedNodes)
      FailAt(part, ErrorKind::kInvalidArgument, "aliases repeat their expressions too often");
    for (const std::string& field : std::span(part.names).subspan(1))
      meant = MakeCall(part, kItemForm, {meant, MakeLiteral(part, field)});
    return meant;
  });
}

std::pair<SyntaxPtr, TermPtr> Selector::KeyOf(const SortTerm& written) {
  const Syntax& value = *written.value;
  std::optional<Output> output;
  if (written.is_bare && value.kind == Kind::kColumn) {
    const std::string name = Join(value.names, ".");
    const auto exact = std::ranges::find(expressions_, name, &Expression::name);
    const auto similar = by_name_.find(AsciiLowered(name));
    const bool is_columns_own = std::ranges::count(scope_.slots.listed(), name, &Field::name) > 0;
    if (similar != by_name_.end() && !is_columns_own) output = {similar->second, false};
    if (exact != expressions_.end())
      output = {static_cast<size_t>(exact - expressions_.begin()), false};
  } else if (written.is_bare) {
    const auto* const position = std::get_if<int64_t>(&value.value.data);
    if (position == nullptr || *position < 1 || *position > std::ssize(outputs_)) {
      FailAt(value, ErrorKind::kInvalidArgument,
             "a number orders by that column, and the result has " +
                 Plural(outputs_.size(), "column"));
    }
    output = outputs_[*position - 1];
  } else if (value.kind == Kind::kLiteral) {
    FailAt(value, ErrorKind::kInvalidArgument,
           "a constant gives no order; a column's name goes in double quotes");
  }
  if (output && !output->is_plain)
    return {expressions_[output->index].syntax, expressions_[output->index].term};
  const SyntaxPtr syntax =
      output ? ColumnSyntax(scope_.slots.fields(), scope_.slots.columns()[output->index].path)
             : Resolve(written.value);
  const std::string text = is_plain() ? "" : ToTypedString(*syntax);
  for (const Expression& expression : expressions_) {
    if (ToTypedString(*expression.syntax) == text) return {syntax, expression.term};
  }
  return {syntax, BindValue(*syntax, scope_)};
}

std::vector<SortKey> Selector::Order(std::string_view text) {
  std::vector<SortKey> keys;
  std::set<size_t> seen;
  // As among the columns, text that is a column's name is that column.
  const bool is_name = std::ranges::count(scope_.slots.listed(), text, &Field::name) > 0 &&
                       LooksLikeExpression(text);
  for (const SortTerm& written :
       ParseOrder(is_name ? Quote(text, '"') : std::string(text), placeholders_)) {
    auto [syntax, term] = KeyOf(written);
    if (IsNested(FamilyOf(term->type))) {
      FailType(*written.value, fmt::format("cannot order by {}, which is {}",
                                           ToString(*written.value), term->type.ToString()));
    }
    if (!scope_.given) CheckHasKnownOrder(*written.value, *term, scope_.slots);
    // Neither a constant nor a second mention can break a tie.
    const bool is_column = term->kind == Term::Kind::kColumn;
    if (term->slots.empty() || (is_column && !seen.insert(term->slot).second)) continue;
    keys.push_back({term->slot, term->type, written.descending, written.nulls_first,
                    is_column ? nullptr : term, std::move(syntax)});
  }
  return keys;
}

std::vector<size_t> Selector::PlainSlots() const {
  std::vector<size_t> slots;
  for (const Output& output : outputs_) {
    if (output.is_plain) slots.push_back(output.index);
  }
  return slots;
}

std::vector<SyntaxPtr> Selector::Expressions() const {
  std::vector<SyntaxPtr> by_position;
  for (size_t i = 0; i < outputs_.size() && !is_plain(); ++i)
    by_position.push_back(outputs_[i].is_plain ? nullptr : expressions_[outputs_[i].index].syntax);
  return by_position;
}

Projection Selector::Finish(std::span<const ColumnRef> columns, Schema source,
                            StringLayout strings) const {
  if (is_plain()) return MakeProjection(PlainSlots(), columns, source, strings);
  ForgetPandasTypes(source.metadata);
  std::vector<TermPtr> terms;
  for (const Output& output : outputs_) {
    const TermPtr& term = terms.emplace_back(
        output.is_plain ? ColumnTerm(output.index, PlainType(columns[output.index].field.type))
                        : expressions_[output.index].term);
    Field& field = source.fields.emplace_back(
        term->kind == Term::Kind::kColumn ? columns[term->slot].field : Field{"", term->type});
    if (output.is_plain) continue;
    field.name = expressions_[output.index].name;
    field.id.reset();
  }
  return MakeProjection(std::move(terms), std::move(source), strings);
}

}  // namespace lakesift
