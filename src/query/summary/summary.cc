#include "query/summary/summary.h"
#include "expr/bind/variant_parts.h"

#include <algorithm>

#include "base/fail.h"
#include "column/type_traits.h"
#include "expr/bind/operand.h"
#include "expr/syntax/shorthand.h"
#include "query/plan/narrow.h"

namespace lakesift {
namespace {

using Kind = Aggregate::Kind;

Kind KindOf(const Syntax& call) {
  const std::string_view name = call.names[0];
  if (name == "count_star") return Kind::kCountRows;
  if (name.starts_with("min")) return Kind::kMin;
  if (name.starts_with("max")) return Kind::kMax;
  if (name == "count distinct") return Kind::kCountDistinct;
  if (name.ends_with(kDistinctSuffix))
    FailAt(call, ErrorKind::kInvalidArgument, "only count takes DISTINCT");
  return name == "count"                   ? Kind::kCount
         : name == "avg" || name == "mean" ? Kind::kAverage
                                           : Kind::kSum;
}

// What an aggregate's argument is cast to. Nothing if it has no such aggregate.
std::optional<DataType> InputTypeOf(Kind kind, const DataType& type) {
  const Family family = FamilyOf(type);
  if (kind == Kind::kCount) return type;
  if (kind != Kind::kSum && kind != Kind::kAverage)
    return IsNested(family) ? std::nullopt : std::optional(type);
  if (family == Family::kNull) return DataType{TypeId::kInt32};
  if (IsDecimal(type.id) && (type.precision > 38 || type.scale < 0 || type.scale > 38))
    return DataType{TypeId::kFloat64};
  if (type.id == TypeId::kDecimal256) return AsDecimal(type);
  if (family == Family::kInstant && kind == Kind::kAverage)
    return DataType{.id = TypeId::kTimestamp,
                    .unit = std::max(type.unit, TimeUnit::kMicro),
                    .timezone = type.timezone};
  const bool adds_up = family == Family::kBool || family == Family::kExact ||
                       family == Family::kFloat || family == Family::kDuration;
  return adds_up ? std::optional(type) : std::nullopt;
}

DataType ResultTypeOf(Kind kind, const DataType& input) {
  if (kind == Kind::kCount || kind == Kind::kCountDistinct) return {TypeId::kInt64};
  if (kind == Kind::kMin || kind == Kind::kMax) return input;
  if (IsTemporal(FamilyOf(input))) return input;
  if (kind == Kind::kAverage || FamilyOf(input) == Family::kFloat) return {TypeId::kFloat64};
  return DecimalType(38, input.scale);
}

// Finds the keys and the aggregates in a summary's expressions, and gives each a slot.
class SummarySlots {
 public:
  explicit SummarySlots(const ScanPlan& scan)
      : names_(scan, /*sees_table=*/scan.options.columns.empty()),
        of_rows_{.slots = names_.slots(), .now = scan.now} {}

  ColumnSlots& names() { return names_.slots(); }
  bool reads_clock() const { return of_rows_.reads_clock; }
  const std::vector<SyntaxPtr>& inputs() const { return inputs_; }
  const std::vector<ColumnRef>& columns() const { return columns_; }
  size_t keys() const { return keys_; }
  const std::vector<Aggregate>& aggregates() const { return aggregates_; }

  // All of them come before any aggregate.
  void AddKey(const SyntaxPtr& key) {
    Field field = FieldOf(*key);
    if (IsNested(FamilyOf(field.type)))
      FailType(*key, fmt::format("cannot group by {}, which is {}", ToString(*key),
                                 field.type.ToString()));
    if (InputFor(key) < keys_) return;
    columns_.push_back({{}, std::move(field)});
    ++keys_;
  }

  // As Scope::given.
  TermPtr TermFor(const Syntax& node) {
    if (IsAggregate(node)) return TermAt(keys_ + AggregateFor(node));
    if (node.kind == Syntax::Kind::kLiteral || HasPart(node, IsAggregate)) return nullptr;
    const auto input =
        positions_.find(ToTypedString(*names_.InTable(std::make_shared<const Syntax>(node))));
    if (input != positions_.end() && input->second < keys_) return TermAt(input->second);
    if (node.kind != Syntax::Kind::kColumn) return nullptr;
    FailAt(node, ErrorKind::kInvalidArgument,
           fmt::format(
               "{0} differs within a group; group by it, or write an aggregate such as max({0})",
               ToString(node)));
  }

 private:
  TermPtr TermAt(size_t slot) const {
    return ColumnTerm(slot, PlainType(columns_[slot].field.type));
  }

  // A column keeps its metadata, and so its extension type.
  Field FieldOf(const Syntax& value) {
    const TermPtr term = BindValue(value, of_rows_);
    Field field{ToString(value), term->type};
    if (term->kind == Term::Kind::kColumn && names().field(term->slot).type == term->type)
      field.metadata = names().field(term->slot).metadata;
    return field;
  }

  size_t InputFor(const SyntaxPtr& value) {
    const SyntaxPtr in_table = names_.InTable(value);
    const auto [entry, is_new] = positions_.try_emplace(ToTypedString(*in_table), inputs_.size());
    if (is_new) inputs_.push_back(in_table);
    return entry->second;
  }

  size_t AggregateFor(const Syntax& call) {
    Aggregate aggregate{.kind = KindOf(call), .type = {TypeId::kInt64}, .text = ToString(call)};
    const size_t arguments = aggregate.kind == Kind::kCountRows ? 0 : 1;
    CheckArgumentCount(call, arguments, arguments);
    Field field;
    if (arguments > 0) {
      SyntaxPtr argument = call.operands[0];
      if (HasPart(*argument, IsAggregate))
        FailAt(*argument, ErrorKind::kInvalidArgument, "an aggregate cannot hold another");
      field = FieldOf(*argument);
      if (aggregate.kind == Kind::kMin || aggregate.kind == Kind::kMax)
        CheckHasKnownOrder(*argument, *BindValue(*argument, of_rows_), names());
      const std::optional<DataType> type = InputTypeOf(aggregate.kind, field.type);
      if (!type || (call.IsCall("count_if") && type->id != TypeId::kBool)) {
        FailType(*argument, fmt::format("there is no {} of {}, which is {}", call.names[0],
                                        field.name, field.type.ToString()));
      }
      if (*type != field.type)
        argument = MakeSyntax({.kind = Syntax::Kind::kCast, .operands = {argument}, .type = *type});
      aggregate.input = InputFor(argument);
      aggregate.input_type = *type;
      aggregate.type = ResultTypeOf(aggregate.kind, *type);
    }
    const auto same = std::ranges::find_if(aggregates_, [&](const Aggregate& other) {
      return other.kind == aggregate.kind && other.input == aggregate.input;
    });
    if (same != aggregates_.end()) return same - aggregates_.begin();
    const bool picks = aggregate.kind == Kind::kMin || aggregate.kind == Kind::kMax;
    columns_.push_back({{},
                        {.name = aggregate.text,
                         .type = aggregate.type,
                         .metadata = picks ? field.metadata : Metadata()}});
    aggregates_.push_back(std::move(aggregate));
    return aggregates_.size() - 1;
  }

  ResultNames names_;
  Scope of_rows_;
  std::vector<SyntaxPtr> inputs_;
  std::unordered_map<std::string, size_t> positions_;  // Of the inputs, by their text.
  size_t keys_ = 0;
  std::vector<Aggregate> aggregates_;
  std::vector<ColumnRef> columns_;
};

}  // namespace

ScanPlan Summarized(std::shared_ptr<const ScanPlan> scan, const SummaryOptions& options) {
  if (!scan->is_plain_query()) {
    Fail(ErrorKind::kUnsupported,
         "these rows are summarised only as a table of their own; open the scan as one first");
  }
  ScanPlan plan{scan->table, scan->options, {}, {}, {}, {}};
  plan.now = scan->now;
  plan.options.limit = options.limit;
  plan.options.offset = 0;
  SummarySlots slots(*scan);
  Scope scope{slots.names(), plan.warnings.get(), plan.now, false,
              [&slots](const Syntax& node) { return slots.TermFor(node); }};
  Placeholders placeholders(options.params);
  Selector selector(scope, placeholders);

  std::vector<NamedSyntax> aggregates;
  for (const std::string& text : options.aggregates)
    std::ranges::move(ParseNamedList(text, placeholders), std::back_inserter(aggregates));
  const auto resolve = [&](const NamedSyntax& column) {
    return NamedSyntax{selector.Resolve(column.value),
                       column.alias.value_or(DefaultNameOf(*column.value))};
  };
  for (const std::string& entry : options.by) {
    for (const NamedSyntax& written : selector.Parse(entry)) {
      const NamedSyntax key = resolve(written);
      slots.AddKey(key.value);
      selector.Add(key);
    }
  }
  for (const NamedSyntax& aggregate : aggregates) selector.Add(resolve(aggregate));
  selector.CheckNamesDiffer();
  if (!options.order_by.empty()) plan.order = selector.Order(options.order_by);
  placeholders.CheckAllTaken();
  if (slots.columns().empty())
    Fail(ErrorKind::kInvalidArgument, "a summary needs a key, or an aggregate such as count(*)");

  plan.columns = slots.columns();
  plan.output = selector.Finish(plan.columns, {}, plan.options.strings);
  plan.reads_clock = scan->reads_clock || scope.reads_clock || slots.reads_clock();
  Summary summary{WithOutput(*scan, slots.inputs()), slots.keys(), slots.aggregates(),
                  std::move(scan), options};
  summary.input.output.form = Projection::Form::kCoded;
  for (std::string& warning : summary.input.warnings->Messages())
    plan.warnings->Add(std::move(warning));
  plan.summary = std::make_shared<const Summary>(std::move(summary));
  return plan;
}

}  // namespace lakesift
