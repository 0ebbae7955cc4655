#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "expr/bind/bind.h"
#include "expr/syntax/parser.h"
#include "query/plan/projection.h"

namespace lakesift {

struct SortKey {
  size_t slot = 0;
  DataType type;  // Plain.
  bool descending = false;
  bool nulls_first = false;
  // In place of the slot, for a key that is computed.
  TermPtr term{};
  SyntaxPtr syntax{};  // Null where nobody wrote it.

  TermPtr AsTerm() const { return term ? term : ColumnTerm(slot, type); }
};

// Where the columns that `names` leave out go among them, if they are wanted.
std::optional<size_t> PlaceOfOthers(std::span<const std::string> names,
                                    std::span<const Field> fields);

// A column of `fields`, by its exact names.
SyntaxPtr ColumnSyntax(std::span<const Field> fields, FieldPath path);

// Text that means the same as an entry of `columns` and as `order_by`, with no alias or parameter.
std::string EntryText(const Syntax& value, std::string_view name);
std::string OrderText(std::span<const SortKey> keys);

// Binds the columns of a result, and then what may use their aliases.
class Selector {
 public:
  // Both must outlive this.
  Selector(Scope& scope, Placeholders& placeholders) : scope_(scope), placeholders_(placeholders) {}

  // As ScanOptions::columns. Returns the same with EntryText for each expression.
  std::vector<std::string> AddEntries(std::vector<std::string> entries);
  // `column` has been resolved. Its name may be taken.
  void Add(const NamedSyntax& column);
  void CheckNamesDiffer() const;

  // A column's name, or else expressions with commas between them.
  std::vector<NamedSyntax> Parse(const std::string& entry);
  // Names that no column has become what they are aliases of, or the clock.
  SyntaxPtr Resolve(const SyntaxPtr& node);
  // A bare name is the result's before it is the table's, and a bare number is a position.
  std::vector<SortKey> Order(std::string_view text);

  // Whether every column is one of the table's, under its own name.
  bool is_plain() const { return expressions_.empty(); }
  std::vector<size_t> PlainSlots() const;
  // By position: null for a column that is plain. Empty if all are.
  std::vector<SyntaxPtr> Expressions() const;
  // `columns` are by slot.
  Projection Finish(std::span<const ColumnRef> columns, Schema source, StringLayout strings) const;

 private:
  struct Expression {
    std::string name;
    SyntaxPtr syntax;
    TermPtr term;
  };
  struct Output {
    size_t index;  // A slot, or else among the expressions.
    bool is_plain = true;
  };

  std::vector<NamedSyntax> ParseOther(const std::string& entry, const Error& as_name);
  void InsertOthers(size_t place, std::span<const SyntaxPtr> excluded);
  std::pair<SyntaxPtr, TermPtr> KeyOf(const SortTerm& written);

  Scope& scope_;
  Placeholders& placeholders_;
  std::vector<Output> outputs_;
  std::vector<Expression> expressions_;
  std::unordered_map<std::string, size_t> by_name_;  // In lower case. Among the expressions.
  size_t repeated_ = 0;
};

}  // namespace lakesift
