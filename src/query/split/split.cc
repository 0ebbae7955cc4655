#include "query/split/split.h"

#include <algorithm>

#include "query/plan/delegate.h"
#include "query/run/block_segment.h"
#include "source/sources.h"

namespace lakesift {
namespace {

// Segments that statistics rule out end a split, and belong to none.
std::vector<FileCut> CutSegments(const ScanPlan& plan, Run& run, const ReadMapping& mapping,
                                 uint64_t target_bytes) {
  std::vector<FileCut> cuts;
  for (const LiveSegment& live : LiveSegments(plan, run, mapping)) {
    const SegmentInfo& segment = mapping.file().reader->segments()[live.index];
    if (cuts.empty() || cuts.back().end != live.index ||
        cuts.back().size.bytes.value_or(0) + segment.bytes > target_bytes)
      cuts.push_back({live.index});
    FileCut& cut = cuts.back();
    cut.end = live.index + 1;
    cut.size = {cut.size.rows.value_or(0) + segment.rows,
                cut.size.bytes.value_or(0) + segment.bytes, true};
  }
  return cuts;
}

std::shared_ptr<SplitQuery> QueryOf(const ScanPlan& plan) {
  const OpenTable& table = *plan.table;
  SplitQuery query{table.schema(), table.columns().declared, table.options(),
                   table.options().storage.file_system != nullptr, plan.options};
  query.open.schema.reset();
  query.open.types.clear();
  ForgetVersionOptions(query.open);
  if (const StorageOptions* own = table.source().storage_options()) query.open.storage = *own;
  query.scan.now = plan.reads_clock ? std::optional(plan.now) : std::nullopt;
  return std::make_shared<SplitQuery>(std::move(query));
}

std::vector<StoredPart> CutFile(const ScanPlan& plan, Run& run, size_t number,
                                uint64_t target_bytes) {
  const MappingPtr mapping = MapFile(plan, run, number);
  const TableFile& file = mapping->file();
  const Listing& listing = plan.table->listing();
  const auto in_file = [&](const auto& work) { return WithPlace([&] { return file.path; }, work); };
  StoredPart whole = plan.table->source().Store(number);
  for (const Field& key : listing.keys) whole.keys.push_back(key.name);
  whole.range.number = file.number;
  whole.range.version = file.version;
  if (listing.range) {
    whole.range = *listing.range;
  } else if (file.version.local) {
    // An ETag is made from the content, and a modification time is not.
    whole.range.fingerprint = in_file([&] { return Fingerprint(*file.connect()); });
  }
  const BlockRequest request{.counters = run.counters(),
                             .block_bytes = BlockBytes(run, run.budget().limit()),
                             .told = &plan.delegated.request,
                             .numbers_rows = NumbersRows(plan)};
  std::vector<StoredPart> parts;
  for (FileCut& cut : file.reader ? CutSegments(plan, run, *mapping, target_bytes) : in_file([&] {
         return file.forward->Cut(request, target_bytes);
       })) {
    cut.size.exact &= !listing.parts[number].hides_rows;
    parts.emplace_back(whole).range.cut = std::move(cut);
  }
  return parts;
}

}  // namespace

std::vector<SplitPlan> CutSplits(const ScanPlan& plan, uint64_t target_bytes) {
  if (target_bytes == 0) Fail(ErrorKind::kInvalidArgument, "target_bytes must be at least 1");
  if (!plan.table->listing().is_repeatable)
    Fail(ErrorKind::kUnsupported, "only files can be split, and not pipes or Arrow streams");
  if (plan.summary)
    Fail(ErrorKind::kUnsupported,
         "a summary cannot be split; split the scan, and summarise each part");
  if (plan.options.offset > 0 || plan.mixing) {
    Fail(ErrorKind::kUnsupported,
         "a scan with an offset, a sample or a shuffle cannot be split; split the scan without it");
  }
  if (plan.chosen_rows.index() != 0)
    Fail(ErrorKind::kUnsupported, "a scan of rows by position cannot be split");
  if (plan.table->source().delegate() != nullptr && NumbersRows(plan))
    Fail(ErrorKind::kUnsupported, "the splits of a Source do not know their _row or _row_id");
  const std::shared_ptr<SplitQuery> query = QueryOf(plan);
  std::vector<std::vector<StoredPart>> by_file(plan.files.size());
  Run run(plan);
  run.Execute([&] {
    ParallelFor(by_file.size(),
                [&](size_t i) { by_file[i] = CutFile(plan, run, plan.files[i], target_bytes); });
  });
  query->warnings = run.report()->Warnings();
  std::vector<SplitPlan> splits;
  for (std::vector<StoredPart>& parts : by_file) {
    for (StoredPart& part : parts) splits.push_back({query, std::move(part)});
  }
  return splits;
}

ScanPlan MakePlan(const SplitPlan& split, const SplitOptions& options) {
  const SplitQuery& query = *split.query;
  OpenOptions open = query.open;
  if (options.cache) open.cache = options.cache;
  if (options.catalog_options) open.catalog_options = *options.catalog_options;
  if (const std::optional<StorageOptions>& storage = options.storage) {
    const StorageOptions own = std::exchange(open.storage, *storage);
    if (storage->endpoint.empty()) open.storage.endpoint = own.endpoint;
    if (storage->region.empty()) open.storage.region = own.region;
    if (storage->account_name.empty()) open.storage.account_name = own.account_name;
    open.storage.requester_pays |= own.requester_pays;
    if (!storage->path_style) open.storage.path_style = own.path_style;
    if (storage->credentials.secret_access_key.empty() &&
        storage->credentials.session_token.empty() && !storage->refresh_credentials &&
        storage->profile.empty())
      open.storage.anonymous |= own.anonymous;
  }
  if (query.needs_file_system && !open.storage.file_system)
    Fail(ErrorKind::kInvalidArgument,
         "{}: the split was cut from a file system, so it must be read with one", split.part.path);
  for (size_t i = 0; i < query.declared.size(); ++i) {
    if (query.declared[i]) open.types[query.schema.fields[i].name] = query.schema.fields[i].type;
  }
  StoredPart part = split.part;
  if (options.source) part.source = options.source;
  if (options.url && (open.table || open.query)) part.range.secret_location = *options.url;
  TableSourcePtr source = RestoreSource(part, open);
  TableSchema schema = TableSchema::Of(source->listing(), query.schema, query.declared);
  const auto table =
      std::make_shared<OpenTable>(std::move(source), std::move(open), std::move(schema));
  table->AddWarnings(query.warnings);

  ScanOptions scan = query.scan;
  if (options.on_corrupt) scan.on_corrupt = *options.on_corrupt;
  scan.on_progress = options.on_progress;
  return MakePlan(table, std::move(scan));
}

}  // namespace lakesift
