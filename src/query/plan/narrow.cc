#include "query/plan/narrow.h"
#include "query/summary/summary.h"

#include <algorithm>

#include "base/text.h"
#include "expr/bind/operand.h"
#include "expr/syntax/shorthand.h"

namespace lakesift {

ResultNames::ResultNames(const ScanPlan& plan, bool sees_table)
    : plan_(plan),
      is_table_(sees_table),
      slots_(sees_table
                 ? SlotsOf(*plan.table)
                 : ColumnSlots(plan.output.schema->fields, plan.output.schema->fields.size())) {}

SyntaxPtr ResultNames::InTable(const FieldPath& in_result) const {
  if (is_table_) return ColumnSyntax(plan_.table->fields(), in_result);
  const SyntaxPtr below = ColumnSyntax(slots_.fields(), in_result);
  const size_t position = in_result[0];
  SyntaxPtr value = plan_.expressions.empty() ? nullptr : plan_.expressions[position];
  if (const TermPtr term = plan_.output.TermOf(position);
      term->kind == Term::Kind::kColumn && plan_.columns[term->slot].within.empty()) {
    FieldPath path = plan_.columns[term->slot].path;
    path.insert(path.end(), in_result.begin() + 1, in_result.end());
    return ColumnSyntax(plan_.table->fields(), std::move(path));
  }
  for (const std::string& field : std::span(below->names).subspan(1))
    value = MakeCall(*value, kItemForm, {value, MakeLiteral(*value, field)});
  return value;
}

SyntaxPtr ResultNames::InTable(const SyntaxPtr& node) {
  return Rewritten(node, [&](const Syntax& part) -> SyntaxPtr {
    if (part.kind != Syntax::Kind::kColumn) return nullptr;
    if (SyntaxPtr clock = ClockCallNamed(part); clock && !slots_.Has(part.names[0])) return clock;
    const std::optional<FieldPath> variant =
        At(part, [&] { return slots_.FindVariant(part.names); });
    const size_t slot =
        At(part, [&] { return variant ? slots_.Add(*variant) : slots_.Add(part.names); });
    Syntax meant = *InTable(slots_.columns()[slot].path);
    if (variant)
      meant.names.insert(meant.names.end(), part.names.begin() + std::ssize(*variant),
                         part.names.end());
    meant.source = part.source;
    meant.position = part.position;
    return std::make_shared<const Syntax>(std::move(meant));
  });
}

std::optional<std::string> ResultNames::EntryFor(const std::string& name) {
  const size_t slot = slots_.AddByText(name);
  const FieldPath& path = slots_.columns()[slot].path;
  if (path.size() > 1) return std::nullopt;
  const SyntaxPtr value = InTable(path);
  const bool is_plain = is_table_ || plan_.expressions.empty() || !plan_.expressions[path[0]];
  return is_plain ? NameAsEntry(*value) : EntryText(*value, slots_.field(slot).name);
}

std::string NameAsEntry(const Syntax& column) {
  return column.names.size() == 1 ? column.names[0] : ToString(column, Spelling::kExact);
}

std::optional<ScanPlan> Narrowed(const ScanPlan& plan,
                                 const std::optional<std::vector<std::string>>& columns,
                                 const SyntaxPtr& where, std::optional<uint64_t> limit) {
  if (plan.summary && limit && !columns && !where) {
    SummaryOptions fewer = plan.summary->options;
    fewer.limit = std::min(*limit, fewer.limit.value_or(UINT64_MAX));
    return Summarized(plan.summary->scan, fewer);
  }
  if (!plan.is_plain_query() || (where && (plan.options.limit || plan.options.offset > 0)))
    return std::nullopt;
  ResultNames names(plan, /*sees_table=*/false);
  ScanOptions options = plan.options;
  // The files were chosen for this time.
  if (plan.reads_clock) options.now = plan.now;
  if (limit) {
    options.limit = std::min(options.offset + std::min(*limit, UINT64_MAX - options.offset),
                             options.limit.value_or(UINT64_MAX));
  }
  if (where) {
    const SyntaxPtr own = options.where.Resolve({});
    const Expr added(names.InTable(where));
    options.where = own ? Expr(own) && added : added;
  }
  if (columns) {
    // A record is left out for a bad value in any of the scan's columns, so all must be converted.
    if (options.on_corrupt.goes_on) return std::nullopt;
    options.rows_only = columns->empty();
    options.columns.clear();
    for (const std::string& name : *columns) {
      std::optional<std::string> entry = names.EntryFor(name);
      if (!entry) return std::nullopt;
      options.columns.push_back(std::move(*entry));
    }
  }
  return MakePlan(plan.table, std::move(options));
}

}  // namespace lakesift
