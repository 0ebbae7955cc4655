#include "query/plan/delegate.h"

#include <algorithm>
#include <set>

#include "column/type_traits.h"
#include "expr/bind/bind.h"
#include "expr/syntax/literal.h"
#include "expr/syntax/shorthand.h"

namespace lakesift {
namespace {

using Kind = Syntax::Kind;

// Whether the source means the same by a column as the scan does.
bool IsSourcesOwn(const ScanPlan& plan, const FieldPath& path) {
  return !plan.table->VirtualColumnAt(path) && !plan.table->columns().declared[path[0]];
}

// Spells each name as the source does, and notes its column. Null if one is not the source's.
SyntaxPtr WithExactNames(const Syntax& node, const ScanPlan& plan, ColumnSlots& slots,
                         std::set<size_t>& columns) {
  Syntax copy = node;
  for (SyntaxPtr& operand : copy.operands) {
    operand = WithExactNames(*operand, plan, slots, columns);
    if (!operand) return nullptr;
  }
  if (node.kind == Kind::kColumn) {
    const FieldPath& path = plan.columns[slots.Add(node.names)].path;
    if (!IsSourcesOwn(plan, path)) return nullptr;
    columns.insert(path[0]);
    copy.names = ColumnSyntax(slots.fields(), path)->names;
  }
  return std::make_shared<const Syntax>(std::move(copy));
}

// Fills in the operator and the values, if `part` only tests its one column against constants.
void DescribeTest(const Syntax& part, const DataType& type, SourceConjunct& conjunct) {
  const bool is_negated = part.kind == Kind::kNot;
  const Syntax& test = is_negated ? *part.operands[0] : part;
  std::vector<SyntaxPtr> operands = test.operands;
  const bool is_mirrored = test.kind == Kind::kCompare && operands[0]->kind == Kind::kLiteral;
  if (is_mirrored) std::swap(operands[0], operands[1]);
  if (operands.empty() || operands[0]->kind != Kind::kColumn || operands[0]->names.size() > 1)
    return;
  if (test.kind == Kind::kIsNull) conjunct.op = is_negated ? "IS NOT NULL" : "IS NULL";
  if (is_negated || (test.kind != Kind::kCompare && test.kind != Kind::kIn)) return;
  const std::optional<Column> constants = ExactConstants(std::span(operands).subspan(1), type);
  if (!constants) return;
  conjunct.op = test.kind == Kind::kIn ? "IN" : SqlOf(is_mirrored ? Mirrored(test.op) : test.op);
  for (size_t i = 0; i < constants->length; ++i) conjunct.values.push_back(ValueAt(*constants, i));
}

// Calls that read no column become their values, where they are compared.
SyntaxPtr WithConstantsFolded(const SyntaxPtr& part, Scope& scope) {
  return Rewritten(part, [&](const Syntax& node) -> SyntaxPtr {
    if (node.kind != Kind::kCompare && node.kind != Kind::kIn) return nullptr;
    Syntax test = node;
    for (SyntaxPtr& operand : test.operands) {
      const auto is_column = [](const Syntax& inner) { return inner.kind == Kind::kColumn; };
      if (operand->kind == Kind::kLiteral || operand->IsCall(kTupleForm) ||
          HasPart(*operand, is_column))
        continue;
      operand = MakeLiteral(*operand, ValueAt(BindValue(*operand, scope)->constant, 0));
    }
    return MakeSyntax(std::move(test));
  });
}

std::optional<SourceConjunct> ConjunctOf(const SyntaxPtr& part, const ScanPlan& plan,
                                         Scope& scope) {
  std::set<size_t> columns;
  const SyntaxPtr exact =
      WithExactNames(*WithConstantsFolded(part, scope), plan, scope.slots, columns);
  // The source would have a clock of its own.
  if (!exact || columns.empty() || ReadsClock(*exact)) return std::nullopt;
  const std::span<const Field> fields = plan.table->fields();
  SourceConjunct conjunct{ToString(*exact, Spelling::kExact)};
  for (const size_t column : columns) conjunct.columns.push_back(fields[column].name);
  if (columns.size() == 1) DescribeTest(*exact, PlainType(fields[*columns.begin()].type), conjunct);
  return conjunct;
}

// Empty unless the source has every key.
std::vector<SourceKey> KeysOf(const ScanPlan& plan) {
  std::vector<SourceKey> keys;
  for (const SortKey& key : plan.order) {
    if (key.term) return {};
    const ColumnRef& column = plan.columns[key.slot];
    if (column.path.size() > 1 || !IsSourcesOwn(plan, column.path)) return {};
    keys.push_back({column.field.name, key.descending, key.nulls_first});
  }
  return keys;
}

}  // namespace

bool NumbersRows(const ScanPlan& plan) {
  return std::ranges::any_of(plan.columns, [&](const ColumnRef& column) {
    return plan.table->VirtualColumnAt(column.path).value_or(VirtualColumn::kFile) !=
           VirtualColumn::kFile;
  });
}

void Delegate(const Pushable& source, const SyntaxPtr& where, Scope& scope, ScanPlan& plan) {
  plan.delegated.is_paged = plan.options.limit || plan.options.offset > 0;
  // Rows are numbered as they come, so all must come, and in the source's order.
  if (NumbersRows(plan)) return;
  std::vector<SyntaxPtr> parts;
  if (where) parts = where->kind == Kind::kAnd ? where->operands : std::vector{where};
  SourceRequest& request = plan.delegated.request;
  std::vector<size_t> offered;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::optional<SourceConjunct> conjunct = ConjunctOf(parts[i], plan, scope);
    if (!conjunct) continue;
    request.conjuncts.push_back(std::move(*conjunct));
    offered.push_back(i);
  }
  request.order = KeysOf(plan);
  const bool may_lose_rows = plan.options.on_corrupt.goes_on && source.has_corrupt_records();
  if (offered.size() == parts.size() && request.order.size() == plan.order.size() && !may_lose_rows)
    request.limit = plan.options.limit;
  if (offered.empty() && request.order.empty() && !request.limit) return;
  std::set<size_t> columns;
  for (const ColumnRef& column : plan.columns) {
    if (!plan.table->VirtualColumnAt(column.path) && columns.insert(column.path[0]).second)
      request.columns.push_back(plan.table->fields()[column.path[0]].name);
  }

  const SourceReply reply = source.Applies(request);
  for (const size_t applied : std::set(reply.conjuncts.begin(), reply.conjuncts.end())) {
    if (applied >= offered.size())
      Fail(ErrorKind::kInvalidArgument, "{}: the source applies conjunct {}, but was offered {}",
           plan.table->parts()[0].path, applied, offered.size());
    plan.delegated.conjuncts.push_back(ToString(*std::exchange(parts[offered[applied]], nullptr)));
  }
  if (std::erase(parts, nullptr) > 0) {
    plan.filter = parts.empty() ? Filter() : Bind(*MakeSyntax({Kind::kAnd, parts}), scope);
  }
  if (!reply.order) request.order.clear();
  plan.delegated.sorts = !request.order.empty();
  if (!reply.limit || !parts.empty() || request.order.size() < plan.order.size())
    request.limit.reset();
}

}  // namespace lakesift
