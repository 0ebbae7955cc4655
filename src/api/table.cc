#include "lakesift/table.h"

#include "api/results.h"
#include "base/terminal_text.h"
#include "base/text.h"
#include "column/builder.h"
#include "query/plan/open_for_scan.h"
#include "query/preload.h"
#include "read/drive.h"
#include "source/sources.h"
#include "source/stream/stream_source.h"

namespace lakesift {
namespace {

Rows FetchByIdentity(std::shared_ptr<const OpenTable> table, std::vector<RowId> ids,
                     const ExtractOptions& options) {
  CheckRowsHaveIdentity(*table, "rows to extract by id");
  ScanPlan plan = MakePlan(std::move(table), options);
  plan.chosen_rows = std::move(ids);
  return Scan(std::move(plan)).Collect();
}

}  // namespace

Table Table::Open(const std::vector<std::string>& sources, const OpenOptions& options) {
  return Table(std::make_shared<const OpenTable>(OpenSource(sources, options), options));
}

Table Table::FromSource(std::shared_ptr<Source> source, const OpenOptions& options) {
  return Table(std::make_shared<const OpenTable>(OpenSource(std::move(source), options), options));
}

Table Table::FromStream(ArrowArrayStream* stream, const OpenOptions& options) {
  return FromSource(stream::OneShotSource(stream), options);
}

Table Table::WithSchema(Schema schema) const {
  const TableSchema& own = table_->columns();
  FieldMatcher matcher(own.schema.fields, schema.fields);
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    const auto match = matcher.Find(i);
    // Text is parsed straight into a declared type, whatever was inferred.
    if (!match || own.has_text || own.keys[*match]) continue;
    Field field = own.schema.fields[*match];
    Declare(schema.fields[i].type, field);
  }
  return Table(table_->WithSchema(std::move(schema)));
}

Statistics Table::statistics() const { return table_->Whole()->statistics(); }

std::optional<int64_t> Table::snapshot() const { return table_->source().snapshot(); }

bool Table::is_repeatable() const { return table_->listing().is_repeatable; }

Metadata Table::text_options() const {
  if (table_->listing().schema) return {};
  Counters uncounted;
  const std::optional<TableFile>& first = table_->columns().first;
  const TableFile file = first ? *first : table_->Open(0, uncounted);
  return file.text() != nullptr ? file.forward->Describe() : Metadata();
}

const Schema& Table::schema() const { return table_->schema(); }

std::span<const std::string> Table::files() const { return table_->Whole()->listing().files; }

Rows Table::History() const {
  const std::optional<std::vector<Commit>> commits = table_->source().History();
  if (!commits) {
    Fail(ErrorKind::kUnsupported,
         "{} has no history, since it is no Iceberg, Delta or Paimon table",
         table_->parts().size() == 1 ? table_->parts()[0].path : "the source");
  }
  const auto schema = std::make_shared<const Schema>(
      Schema{{{"snapshot", {TypeId::kInt64}},
              {"time", {.id = TypeId::kTimestamp, .unit = TimeUnit::kMilli, .timezone = "UTC"}},
              {"operation", {TypeId::kString}}}});
  ColumnBuilder snapshots(schema->fields[0].type);
  ColumnBuilder times(schema->fields[1].type);
  ColumnBuilder operations(schema->fields[2].type);
  for (const Commit& commit : *commits) {
    snapshots.AppendWhole(commit.snapshot);
    times.AppendWhole(commit.millis);
    commit.operation ? operations.AppendBytes(*commit.operation) : operations.AppendNull();
  }
  Rows rows{schema};
  if (commits->empty()) return rows;
  rows.batches.emplace_back(schema,
                            RowBatch{commits->size(),
                                     {std::move(snapshots).Finish(), std::move(times).Finish(),
                                      std::move(operations).Finish()}});
  return rows;
}

lakesift::Scan Table::Scan(const ScanOptions& options) const {
  return lakesift::Scan(PlanScan(table_, WithOffsetInLimit(options)));
}

void Table::Preload(ScanOptions options) const {
  options.order_by.clear();
  options.limit.reset();
  options.offset = 0;
  lakesift::Preload(MakePlan(table_->Whole(), std::move(options)));
}

Rows Table::Take(std::span<const uint64_t> positions, const ExtractOptions& options) const {
  return ScanRows(positions, options).Collect();
}

lakesift::Scan Table::ScanRows(std::span<const uint64_t> positions,
                               const ExtractOptions& options) const {
  ScanPlan plan = MakePlan(table_, options);
  plan.chosen_rows = std::vector(positions.begin(), positions.end());
  return lakesift::Scan(std::move(plan));
}

Rows Table::Extract(std::span<const uint64_t> row_ids, const ExtractOptions& options) const {
  std::vector<RowId> ids;
  ids.reserve(row_ids.size());
  for (const uint64_t id : row_ids)
    ids.push_back({static_cast<uint32_t>(id >> kRowIdShift), id & LowBits(kRowIdShift)});
  return FetchByIdentity(table_, std::move(ids), options);
}

Rows Table::Extract(std::span<const uint64_t> files, std::span<const uint64_t> rows,
                    const ExtractOptions& options) const {
  if (files.size() != rows.size())
    Fail(ErrorKind::kInvalidArgument, "got {} but {}", Plural(files.size(), "file"),
         Plural(rows.size(), "row"));
  std::vector<RowId> ids;
  ids.reserve(rows.size());
  for (size_t i = 0; i < rows.size(); ++i)
    ids.push_back({static_cast<uint32_t>(std::min<uint64_t>(files[i], UINT32_MAX)), rows[i]});
  return FetchByIdentity(table_, std::move(ids), options);
}

std::string_view Version() { return LAKESIFT_VERSION; }

}  // namespace lakesift
