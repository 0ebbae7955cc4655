#include "lakesift/extractor.h"

#include <map>

#include "api/results.h"
#include "base/text.h"
#include "column/layout.h"
#include "column/type_traits.h"
#include "query/order/locate.h"
#include "query/order/pile.h"

namespace lakesift {
namespace {

void RefuseStar(std::span<const std::string> columns, const Schema& schema) {
  if (PlaceOfOthers(columns, schema.fields))
    Fail(ErrorKind::kInvalidArgument, "'*' stands for many columns, but each must be named here");
}

// Adds the plan's rows at `positions` to `pile`, and what the run reports to `result`. Returns
// where each of them is.
std::vector<RowRef> FetchRows(ScanPlan plan, std::vector<uint64_t> positions, Pile& pile,
                              Rows& result) {
  plan.chosen_rows = std::move(positions);
  plan.output = InputsOf(plan.output, plan.columns);
  Execution execution(std::make_shared<const ScanPlan>(std::move(plan)));
  std::vector<RowRef> rows;
  while (std::optional<RowBatch> batch = execution.Next()) {
    for (uint32_t row = 0; row < batch->rows; ++row)
      rows.push_back({static_cast<uint32_t>(pile.size()), row});
    pile.push_back(WholeOf(std::move(*batch)));
  }
  const Metrics metrics = execution.report()->metrics();
  const uint64_t peak = std::max(result.metrics.peak_memory, metrics.peak_memory);
  for (const MetricField& field : MetricFields())
    result.metrics.*field.member += metrics.*field.member;
  result.metrics.peak_memory = peak;
  for (std::string& warning : execution.report()->Warnings()) {
    if (std::ranges::count(result.warnings, warning) == 0)
      result.warnings.push_back(std::move(warning));
  }
  return rows;
}

// In as few batches as Arrow allows.
void AddBatches(const ScanPlan& plan, const Pile& pile, std::span<const RowRef> order,
                Rows& result) {
  RunAsTask(plan.options.threads, 0, [&] {
    Arrange(pile, order, UINT64_MAX, &plan.output,
            [&](RowBatch batch) { result.batches.emplace_back(result.schema, std::move(batch)); });
  });
}

}  // namespace

Extractor::Extractor(Table table, ExtractOptions options)
    : table_(std::move(table)), options_(std::move(options)) {
  if (!table_.is_repeatable())
    Fail(ErrorKind::kInvalidArgument,
         "an extractor needs a source that can be read more than once");
  CheckRowsHavePositions(*table_.table_, "rows to extract");
  const ScanPlan plan =
      MakePlan(table_.table_->Whole(), ScanOptions{.threads = options_.threads,
                                                   .on_progress = options_.on_progress,
                                                   .rows_only = true});
  Run run(plan);
  MappingCache files(plan, run);
  std::atomic<uint64_t> rows = 0;
  run.Execute([&] {
    ParallelFor(plan.files.size(), [&](size_t file) { rows += CountRows(files, file); });
  });
  row_count_ = rows;
}

ExtractOptions Extractor::OptionsFor(const std::vector<std::string>& columns,
                                     const std::vector<DataType>& types) const {
  if (!types.empty() && types.size() != columns.size()) {
    Fail(ErrorKind::kInvalidArgument, "got {} for {}", Plural(types.size(), "type"),
         Plural(columns.size(), "column"));
  }
  if (!types.empty()) RefuseStar(columns, table_.schema());
  ExtractOptions options = options_;
  options.columns = columns;
  options.types.clear();
  for (size_t i = 0; i < types.size(); ++i) options.types[columns[i]] = types[i];
  return options;
}

Rows Extractor::Extract(const std::vector<std::string>& columns, const std::vector<DataType>& types,
                        std::span<const uint64_t> positions) const {
  return table_.Take(positions, OptionsFor(columns, types));
}

ColumnView Extractor::ExtractColumn(const std::string& column, const std::optional<DataType>& type,
                                    std::span<const uint64_t> positions) const {
  RefuseStar({&column, 1}, table_.schema());
  const ScanPlan plan = MakePlan(
      table_.table_, OptionsFor({column}, type ? std::vector{*type} : std::vector<DataType>()));
  if (positions.empty()) {
    const Column none = NullColumn(PlainType(plan.output.schema->fields[0].type), 0);
    return ColumnView(
        std::make_shared<const Column>(WithLayout(none, plan.output.schema->fields[0])));
  }
  Rows rows{plan.output.schema};
  Pile pile;
  const std::vector<RowRef> order =
      FetchRows(plan, {positions.begin(), positions.end()}, pile, rows);
  AddBatches(plan, pile, order, rows);
  if (rows.batches.size() > 1)
    Fail(ErrorKind::kUnsupported, "column {}: the values do not fit one array; use Extract",
         column);
  return rows.batches[0].column(0);
}

uint32_t ExtractorRegistry::Register(Extractor extractor) {
  Pack(sources_.size(), extractor.row_count());
  sources_.push_back(std::move(extractor));
  return sources_.size() - 1;
}

uint64_t ExtractorRegistry::Pack(uint32_t source, uint64_t position) {
  if (source >> (64 - kRowIdShift) != 0 || position >> kRowIdShift != 0) {
    Fail(ErrorKind::kOutOfRange,
         "an id has room for 65,536 sources of 2^48 rows, not for row {} of source {}", position,
         source);
  }
  return uint64_t{source} << kRowIdShift | position;
}

Rows ExtractorRegistry::Extract(const std::vector<std::string>& columns,
                                const std::vector<DataType>& types,
                                std::span<const uint64_t> ids) const {
  if (sources_.empty()) Fail(ErrorKind::kInvalidArgument, "no source has been registered");
  std::map<size_t, std::vector<size_t>> entries_by_source;
  for (size_t i = 0; i < ids.size(); ++i) entries_by_source[ids[i] >> kRowIdShift].push_back(i);
  if (!ids.empty() && entries_by_source.rbegin()->first >= size()) {
    Fail(ErrorKind::kOutOfRange, "source {} is out of range: the registry has {}",
         entries_by_source.rbegin()->first, Plural(size(), "source"));
  }

  ScanPlan plan = MakePlan(sources_[0].table_.table_, sources_[0].OptionsFor(columns, types));
  Schema schema = *plan.output.schema;
  ExtractOptions common = sources_[0].OptionsFor({}, {});
  common.strings = StringLayout::kAsStored;
  for (Field& field : schema.fields) {
    common.columns.push_back(field.name);
    common.types[field.name] = field.type;
    // Another source may have nulls where the first has none.
    field.nullable = true;
  }
  plan.output.schema = std::make_shared<const Schema>(std::move(schema));

  Rows rows{plan.output.schema};
  Pile pile;
  std::vector<RowRef> order(ids.size());
  for (const auto& [source, entries] : entries_by_source) {
    std::vector<uint64_t> positions;
    for (const size_t entry : entries) positions.push_back(ids[entry] & LowBits(kRowIdShift));
    const std::vector<RowRef> places = FetchRows(MakePlan(sources_[source].table_.table_, common),
                                                 std::move(positions), pile, rows);
    for (size_t i = 0; i < entries.size(); ++i) order[entries[i]] = places[i];
  }
  AddBatches(plan, pile, order, rows);
  return rows;
}

}  // namespace lakesift
