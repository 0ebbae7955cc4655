#include "query/plan/plan.h"

#include <algorithm>

#include "base/system.h"
#include "base/text.h"

#include "column/type_traits.h"
#include "column/unreadable.h"

#include "query/plan/choose_files.h"
#include "query/plan/delegate.h"
#include "table/pandas_metadata.h"

namespace lakesift {
namespace {

constexpr size_t kMostFilesWithRowIds = size_t{1} << (64 - kRowIdShift);

void AddLiveSlot(ScanPlan& plan) {
  if (std::ranges::none_of(plan.table->parts(), &Part::hides_rows)) return;
  plan.live_slot = plan.columns.size();
  plan.columns.push_back(
      {{plan.table->schema().fields.size() + static_cast<size_t>(VirtualColumn::kIsLive)},
       {"of deletes", {TypeId::kBool}}});
}

Conjunct IsLive(size_t slot) {
  const DataType type{TypeId::kBool};
  return {MakeLeaf({.kind = Predicate::Kind::kTest,
                    .left = ColumnTerm(slot, type),
                    .test = ComparisonTest(type, CompareOp::kEqual, {Int256(1)})}),
          "the row is not deleted"};
}

ScanPlan Start(std::shared_ptr<const OpenTable> table, ScanOptions options, bool may_skip_files) {
  if (!may_skip_files) table->ExpectFullScan();
  // A footer, or the sample of a text, must fit the limit too. The floor is there so that the types
  // of an ordinary text never depend on it.
  constexpr uint64_t kLeastOpeningBytes = uint64_t{16} << 20;
  const BudgetScope scope(
      std::make_shared<MemoryBudget>(std::max(MemoryLimitOf(options), kLeastOpeningBytes)));
  table->columns(options.threads);
  ScanPlan plan{std::move(table), std::move(options), {}, {}, {}, {}};
  for (const std::string& warning : plan.table->warnings()) plan.warnings->Add(warning);
  plan.now = plan.options.now.value_or(CurrentTime());
  return plan;
}

// Before any file is ruled out by a filter on a column whose type is only a stand-in.
void CheckColumnsAreReadable(const ScanPlan& plan) {
  const OpenTable& table = *plan.table;
  for (const ColumnRef& column : plan.columns) {
    if (table.VirtualColumnAt(column.path) || table.columns().declared[column.path[0]] ||
        table.columns().keys[column.path[0]])
      continue;
    if (const std::optional<TableFile>& first = table.columns().first) {
      WithPlace([&] { return first->path; }, [&] { CheckReadable(column.field); });
    } else if (table.options().union_by_name || table.listing().schema) {
      CheckReadable(column.field);
    }
  }
}

// The option that could bring in a column which the table lacks, if there is one.
std::string HowToFind(const OpenTable& table, std::string_view column) {
  const OpenOptions& options = table.options();
  if (options.schema || table.listing().schema || table.parts().empty()) return "";
  if (("/" + table.parts()[0].path).find(fmt::format("/{}=", column)) != std::string::npos)
    return "set hive_partitioning to take it from the path";
  return table.parts().size() > 1 && !options.union_by_name
             ? "if later files have it, set union_by_name"
             : "";
}

void CheckVirtualColumns(const ScanPlan& plan) {
  for (const ColumnRef& column : plan.columns) {
    if (plan.table->VirtualColumnAt(column.path) > VirtualColumn::kFile)
      CheckRowsHavePositions(*plan.table, column.field.name);
    if (plan.table->VirtualColumnAt(column.path))
      CheckRowsHaveIdentity(*plan.table, column.field.name);
    if (plan.table->parts().size() <= kMostFilesWithRowIds ||
        plan.table->VirtualColumnAt(column.path) != VirtualColumn::kRowId)
      continue;
    Fail(ErrorKind::kUnsupported,
         "_row_id has room for {} files, and this table has more; use _file and _row",
         FormatCount(kMostFilesWithRowIds));
  }
}

// `select` adds the columns.
ScanPlan PlanWith(std::shared_ptr<const OpenTable> table, ScanOptions given,
                  const std::function<void(ScanPlan&, Selector&, ColumnSlots&)>& select) {
  const bool may_skip_files = (given.where.filter.index() != 0 && !table->listing().keys.empty()) ||
                              (given.limit && given.order_by.empty());
  const Params params = std::exchange(given.params, {});
  ScanPlan plan = Start(std::move(table), std::move(given), may_skip_files);
  ScanOptions& options = plan.options;
  ColumnSlots slots = SlotsOf(*plan.table);
  Scope scope{slots, plan.warnings.get(), plan.now};
  Placeholders placeholders(params);
  Selector selector(scope, placeholders);
  select(plan, selector, slots);
  SyntaxPtr where = ParseWhere(options.where, placeholders);
  if (where) {
    options.where = Expr(where = selector.Resolve(where));
    plan.filter = Bind(*where, scope);
  }
  if (!options.order_by.empty()) plan.order = selector.Order(options.order_by);
  // Bare names stay as they are, which every release can read.
  const auto is_name = [](const SortKey& key) { return key.syntax->source && !key.term; };
  if (!selector.is_plain() || !std::ranges::all_of(plan.order, is_name) ||
      options.order_by.find_first_of("?$") != std::string::npos)
    options.order_by = OrderText(plan.order);
  placeholders.CheckAllTaken();
  plan.reads_clock = scope.reads_clock;
  plan.expressions = selector.Expressions();
  plan.columns = slots.columns();
  CheckColumnsAreReadable(plan);
  CheckVirtualColumns(plan);
  Schema source{.metadata = plan.table->schema().metadata};
  if (!plan.order.empty()) ForgetPandasRange(source.metadata);
  plan.output = selector.Finish(plan.columns, std::move(source), options.strings);
  if (const Pushable* delegate = plan.table->source().delegate())
    Delegate(*delegate, where, scope, plan);
  ChooseFiles(plan);
  AddLiveSlot(plan);
  if (plan.live_slot) plan.filter.push_back(IsLive(*plan.live_slot));
  return plan;
}

// So that no column of a record may be lost.
bool WantsEveryColumn(std::span<const std::string> columns, const Schema& schema) {
  const std::optional<size_t> star = PlaceOfOthers(columns, schema.fields);
  return star && (columns.empty() || columns[*star] == "*");
}

// The slots that the output and the order read.
std::vector<size_t> PayloadSlots(const ScanPlan& plan) {
  std::vector<size_t> slots = plan.output.slots;
  for (const SortKey& key : plan.order) {
    const TermPtr term = key.AsTerm();
    slots.insert(slots.end(), term->slots.begin(), term->slots.end());
  }
  return slots;
}

}  // namespace

ColumnSlots SlotsOf(const OpenTable& table) {
  return {table.fields(), table.schema().fields.size(),
          [&table](std::string_view column) { return HowToFind(table, column); }};
}

ScanOptions WithOffsetInLimit(ScanOptions options) {
  if (options.limit) *options.limit += std::min(options.offset, UINT64_MAX - *options.limit);
  return options;
}

ScanPlan MakePlan(std::shared_ptr<const OpenTable> table, ScanOptions options) {
  const auto select = [](ScanPlan& plan, Selector& selector, ColumnSlots& /*slots*/) {
    if (plan.options.rows_only) return;
    plan.wants_whole_records = WantsEveryColumn(plan.options.columns, plan.table->schema());
    plan.options.columns = selector.AddEntries(std::move(plan.options.columns));
  };
  return PlanWith(std::move(table), std::move(options), select);
}

ScanPlan WithOutput(const ScanPlan& scan, std::span<const SyntaxPtr> values) {
  ScanOptions options = scan.options;
  options.now = scan.now;
  options.strings = StringLayout::kAsStored;
  if (!options.limit && options.offset == 0) options.order_by.clear();
  const auto select = [&](ScanPlan& plan, Selector& selector, ColumnSlots& slots) {
    for (const SyntaxPtr& value : values) selector.Add({value});
    // A bad value in any of the scan's columns leaves its record out.
    if (!scan.options.on_corrupt.goes_on) return;
    plan.wants_whole_records = scan.wants_whole_records;
    for (const size_t slot : PayloadSlots(scan))
      plan.checked_slots.push_back(slots.Add(scan.columns[slot].path));
  };
  ScanPlan plan = PlanWith(scan.table, std::move(options), select);
  for (std::string& warning : scan.warnings->Messages()) plan.warnings->Add(std::move(warning));
  return plan;
}

uint64_t MemoryLimitOf(const ScanOptions& options) {
  return options.memory_limit > 0 ? options.memory_limit : UsableMemory() / 2;
}

void CheckRowsHavePositions(const OpenTable& table, std::string_view what) {
  if (table.listing().has_positions) return;
  Fail(ErrorKind::kUnsupported,
       "{}: the rows of a database have no positions, so it cannot give {}; filter by a key",
       table.parts()[0].path, what);
}

void CheckRowsHaveIdentity(const OpenTable& table, std::string_view what) {
  if (!table.listing().merged_as) return;
  Fail(ErrorKind::kUnsupported,
       "{}: its rows are merged from several files, so it does not have {}; filter by the primary "
       "key, or use take",
       *table.listing().merged_as, what);
}

ScanPlan MakePlan(std::shared_ptr<const OpenTable> table, const ExtractOptions& options) {
  CheckRowsHavePositions(*table, "rows to take, or to extract by id");
  table = table->Whole(options.threads);
  ScanPlan plan = Start(std::move(table),
                        {.threads = options.threads,
                         .batch_rows = INT32_MAX,
                         .memory_limit = options.memory_limit,
                         .on_corrupt = options.on_corrupt,
                         .on_progress = options.on_progress},
                        false);
  const Schema& schema = plan.table->schema();
  ColumnSlots slots = SlotsOf(*plan.table);
  const Params none;
  Placeholders placeholders(none);
  Scope scope{slots, plan.warnings.get(), plan.now};
  Selector selector(scope, placeholders);
  selector.AddEntries(options.columns);
  if (!selector.is_plain() && !options.types.empty())
    Fail(ErrorKind::kInvalidArgument,
         "types cannot go with expressions; write CAST in the columns");
  plan.columns = slots.columns();
  if ((plan.table->options().union_by_name && options.types.empty()) ||
      plan.table->listing().schema)
    CheckColumnsAreReadable(plan);
  for (const ColumnRef& column : plan.columns) {
    if (plan.table->VirtualColumnAt(column.path))
      Fail(ErrorKind::kInvalidArgument, "the virtual column {} cannot be extracted",
           column.field.name);
  }
  for (const auto& [name, type] : options.types) {
    const size_t slot = slots.AddByText(name);
    if (slot >= plan.columns.size())
      Fail(ErrorKind::kInvalidArgument, "types names '{}', which is not among the columns", name);
    Declare(type, plan.columns[slot].field);
  }
  Schema source{.metadata = schema.metadata};
  ForgetPandasRange(source.metadata);
  if (!options.types.empty()) ForgetPandasTypes(source.metadata);
  plan.output = selector.Finish(plan.columns, std::move(source), options.strings);
  plan.wants_whole_records = WantsEveryColumn(options.columns, schema);
  if (options.on_corrupt.goes_on && plan.table->columns().has_text) {
    plan.row_id_slot = plan.columns.size();
    const size_t column = schema.fields.size() + static_cast<size_t>(VirtualColumn::kRowId);
    plan.columns.push_back({{column}, plan.table->fields()[column]});
    CheckVirtualColumns(plan);
  } else {
    plan.options.on_corrupt = {};
  }
  AddLiveSlot(plan);
  return plan;
}

ScanPlan ForCounting(ScanPlan plan) {
  // A bad value leaves its record out, and so changes the count.
  if (plan.options.on_corrupt.goes_on) {
    plan.checked_slots = PayloadSlots(plan);
  } else {
    plan.wants_whole_records = false;
  }
  plan.output = {{}, std::make_shared<const Schema>()};
  plan.order.clear();
  plan.options.batch_rows = SIZE_MAX;
  return plan;
}

ScanPlan WithPlainOutput(ScanPlan plan) {
  Schema schema = *plan.output.schema;
  for (Field& field : schema.fields) field.type = PlainType(field.type);
  plan.output.schema = std::make_shared<const Schema>(std::move(schema));
  return plan;
}

}  // namespace lakesift
