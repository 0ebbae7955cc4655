#include "query/plan/plan.h"

#include <algorithm>
#include <set>

#include "base/system.h"
#include "base/text.h"
#include "column/coding.h"
#include "column/gather.h"
#include "column/layout.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "expr/bind.h"
#include "expr/syntax/parser.h"
#include "query/plan/choose_files.h"
#include "query/plan/delegate.h"
#include "table/pandas_metadata.h"

namespace lakesift {
namespace {

constexpr size_t kMostFilesWithRowIds = size_t{1} << (64 - kRowIdShift);

void ApplyStringLayout(Field& field, StringLayout layout) {
  const DataType& values =
      field.type.id == TypeId::kDictionary ? field.type.children[0].type : field.type;
  if (!IsString(values.id) && !IsBinary(values.id)) {
    for (Field& child : field.type.children) ApplyStringLayout(child, layout);
    return;
  }
  const bool text = IsString(values.id);
  const DataType plain{text ? TypeId::kString : TypeId::kBinary};
  if (layout == StringLayout::kString) SetType(field, plain);
  if (layout == StringLayout::kLarge)
    SetType(field, {text ? TypeId::kLargeString : TypeId::kLargeBinary});
  if (layout == StringLayout::kView)
    SetType(field, {text ? TypeId::kStringView : TypeId::kBinaryView});
  if (layout == StringLayout::kDictionary && field.type.id != TypeId::kDictionary)
    SetType(field, DictionaryType(plain));
}

std::vector<SortKey> BindOrder(std::string_view text, ColumnSlots& slots) {
  std::vector<SortKey> keys;
  std::set<size_t> seen;
  for (const SortTerm& term : ParseOrder(text)) {
    const size_t slot = slots.Add(term.name);
    const Field& field = slots.field(slot);
    if (IsNested(FamilyOf(field.type)))
      Fail(ErrorKind::kTypeMismatch, "cannot order by {}, which is {}", field.name,
           field.type.ToString());
    // A second mention can break no tie.
    if (!seen.insert(slot).second) continue;
    keys.push_back({slot, PlainType(field.type), term.descending, term.nulls_first});
  }
  return keys;
}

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
                    .left = std::make_shared<const Term>(Term{.type = type, .slot = slot}),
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

ColumnSlots SlotsOf(const OpenTable& table) {
  return {table.fields(), table.schema().fields.size(),
          [&table](std::string_view column) { return HowToFind(table, column); }};
}

}  // namespace
std::optional<size_t> PlaceOfOthers(std::span<const std::string> names,
                                    std::span<const Field> fields) {
  if (names.empty()) return 0;
  const size_t star = std::find(names.begin(), names.end(), "*") - names.begin();
  const auto is_named_so = [](const Field& field) { return field.name == "*"; };
  if (star == names.size() || std::any_of(fields.begin(), fields.end(), is_named_so))
    return std::nullopt;
  return star;
}

Column Projection::Finish(size_t index, const Column& values) const {
  const Field& field = schema->fields[index];
  if (!is_raw) return WithLayout(values, field);
  // A few rows should not keep a whole dictionary alive, unless the result is to have it.
  return HasDictionary(field.type) ? values : DecodedDeeply(values);
}

std::vector<size_t> Project(ColumnSlots& slots, std::span<const std::string> names) {
  const std::span<const Field> fields = slots.listed();
  const std::optional<size_t> star = PlaceOfOthers(names, fields);
  std::vector<size_t> projected;
  std::vector<bool> taken;
  const auto take = [&](size_t slot) {
    taken.resize(slots.columns().size());
    const bool is_new = !taken[slot];
    taken[slot] = true;
    return is_new;
  };
  for (size_t i = 0; i < names.size(); ++i) {
    if (i == star) continue;
    if (star && names[i] == "*") Fail(ErrorKind::kInvalidArgument, "the columns have '*' twice");
    const size_t slot = projected.emplace_back(slots.AddByText(names[i]));
    if (!take(slot))
      Fail(ErrorKind::kInvalidArgument, "the column '{}' is named twice", slots.field(slot).name);
  }
  if (!star) return projected;
  std::vector<size_t> others;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (const size_t slot = slots.Add(FieldPath{i}); take(slot)) others.push_back(slot);
  }
  projected.insert(projected.begin() + static_cast<ptrdiff_t>(*star), others.begin(), others.end());
  return projected;
}

Projection MakeProjection(std::vector<size_t> slots, std::span<const ColumnRef> columns,
                          const Schema& source, StringLayout strings) {
  Schema schema{.metadata = source.metadata};
  for (const size_t slot : slots)
    ApplyStringLayout(schema.fields.emplace_back(columns[slot].field), strings);
  return {std::move(slots), std::make_shared<const Schema>(std::move(schema))};
}

ScanPlan MakePlan(std::shared_ptr<const OpenTable> table, ScanOptions options) {
  const SyntaxPtr where = options.where.Resolve(options.params);
  const bool may_skip_files =
      (where && !table->listing().keys.empty()) || (options.limit && options.order_by.empty());
  ScanPlan plan = Start(std::move(table), std::move(options), may_skip_files);
  const Schema& schema = plan.table->schema();
  ColumnSlots slots = SlotsOf(*plan.table);
  std::vector<size_t> projected =
      plan.options.rows_only ? std::vector<size_t>() : Project(slots, plan.options.columns);
  if (where) plan.filter = Bind(*where, slots, plan.warnings);
  if (!plan.options.order_by.empty()) plan.order = BindOrder(plan.options.order_by, slots);
  plan.columns = slots.columns();
  CheckColumnsAreReadable(plan);
  for (const ColumnRef& column : plan.columns) {
    if (plan.table->VirtualColumnAt(column.path))
      CheckRowsHaveIdentity(*plan.table, column.field.name);
    if (plan.table->parts().size() <= kMostFilesWithRowIds ||
        plan.table->VirtualColumnAt(column.path) != VirtualColumn::kRowId)
      continue;
    Fail(ErrorKind::kUnsupported,
         "_row_id has room for {} files, and this table has more; use _file and _row",
         FormatCount(kMostFilesWithRowIds));
  }
  Schema source{.metadata = schema.metadata};
  if (!plan.order.empty()) ForgetPandasRange(source.metadata);
  plan.output = MakeProjection(std::move(projected), plan.columns, source, plan.options.strings);
  plan.wants_whole_records =
      !plan.options.rows_only && PlaceOfOthers(plan.options.columns, schema.fields);
  if (const Source* delegate = plan.table->source().delegate())
    Delegate(*delegate, where, slots, plan);
  ChooseFiles(plan);
  AddLiveSlot(plan);
  if (plan.live_slot) plan.filter.push_back(IsLive(*plan.live_slot));
  return plan;
}

uint64_t MemoryLimitOf(const ScanOptions& options) {
  return options.memory_limit > 0 ? options.memory_limit : UsableMemory() / 2;
}

void CheckRowsHaveIdentity(const OpenTable& table, std::string_view what) {
  if (!table.listing().merged_as) return;
  Fail(ErrorKind::kUnsupported,
       "{}: its rows are merged from several files, so it does not have {}; filter by the primary "
       "key, or use take",
       *table.listing().merged_as, what);
}

ScanPlan MakePlan(std::shared_ptr<const OpenTable> table, const ExtractOptions& options) {
  table = table->Whole(options.threads);
  ScanPlan plan = Start(std::move(table),
                        {.threads = options.threads,
                         .batch_rows = INT32_MAX,
                         .memory_limit = options.memory_limit,
                         .on_progress = options.on_progress},
                        false);
  const Schema& schema = plan.table->schema();
  ColumnSlots slots = SlotsOf(*plan.table);
  std::vector<size_t> projected = Project(slots, options.columns);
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
  plan.output = MakeProjection(std::move(projected), plan.columns, source, options.strings);
  plan.wants_whole_records = PlaceOfOthers(options.columns, schema.fields).has_value();
  AddLiveSlot(plan);
  return plan;
}

ScanPlan ForCounting(ScanPlan plan) {
  // A bad value leaves its record out, and so changes the count.
  if (plan.options.on_corrupt.goes_on) {
    plan.checked_slots = plan.output.slots;
    for (const SortKey& key : plan.order) plan.checked_slots.push_back(key.slot);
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
