#include "query/run/segment_job.h"

#include "expr/prune/predict.h"
#include "table/file_warnings.h"

namespace lakesift {
namespace {

ReadContext CountingIn(Counters& counters, const ReadContext& of_run) {
  return {counters,        of_run.search_bytes,     of_run.use_page_index,
          of_run.handover, of_run.round_trip_bytes, of_run.cache_visit};
}

}  // namespace

MappingPtr MapFile(const ScanPlan& plan, Run& run, size_t number) {
  CheckCancelled();
  StageMeter meter(run.trace(), run.counters());
  meter.Switch(Stage::kOpen);
  auto mapping = std::make_shared<const ReadMapping>(
      *plan.table, plan.table->Open(number, meter.counters()), plan.columns);
  // A split carries those that were found when it was cut.
  if (!plan.table->listing().range)
    WarnAboutFile(*plan.table, *mapping, plan.wants_whole_records, run.report()->warnings);
  if (run.trace() != nullptr) run.trace()->AddFile(number, mapping->file().reader.get());
  return mapping;
}

std::optional<std::vector<OpenConjunct>> OpenConjuncts(
    const Filter& filter, Run& run, const std::function<Bounds(size_t)>& bounds_of) {
  std::unordered_map<size_t, Bounds> known;
  const auto remembered = [&](size_t slot) {
    if (!known.contains(slot)) known.emplace(slot, bounds_of(slot));
    return known.at(slot);
  };
  std::vector<OpenConjunct> open;
  for (size_t i = 0; i < filter.size(); ++i) {
    const Verdict verdict = bounds_of ? Judge(*filter[i].predicate, remembered) : Verdict();
    if (!verdict.some_may_pass) return std::nullopt;
    if (verdict.some_may_fail) open.push_back({filter[i].predicate, &run.RateOf(i)});
  }
  return open;
}

std::vector<LiveSegment> LiveSegments(const ScanPlan& plan, Run& run, const ReadMapping& mapping,
                                      bool counts) {
  const std::span<const SegmentInfo> segments = mapping.file().reader->segments();
  std::vector<LiveSegment> live;
  uint64_t skipped = 0;
  const std::optional<FileRange>& range = plan.table->listing().range;
  const size_t end = range ? std::min<uint64_t>(range->cut.end, segments.size()) : segments.size();
  for (size_t index = range ? range->cut.begin : 0; index < end; ++index) {
    if (!plan.filter.empty()) CheckCancelled();
    if (segments[index].rows == 0) continue;
    std::function<Bounds(size_t)> bounds_of;
    if (plan.options.pruning.statistics)
      bounds_of = [&](size_t slot) { return mapping.BoundsOf(index, slot); };
    if (auto conjuncts = OpenConjuncts(plan.filter, run, bounds_of)) {
      live.push_back({index, std::move(*conjuncts)});
    } else {
      ++skipped;
      if (run.trace() != nullptr)
        run.trace()->SetFate(mapping.file().number, index, Fate::kStatistics);
    }
  }
  if (!counts) return live;
  run.counters().Add(&Metrics::row_groups_skipped_by_statistics, skipped);
  run.counters().Add(live.empty() && skipped > 0 ? &Metrics::files_skipped_by_statistics
                                                 : &Metrics::files_read);
  return live;
}

SegmentJob::SegmentJob(const ScanPlan& plan, Run& run, MappingPtr mapping, LiveSegment segment)
    : run_(run),
      mapping_(std::move(mapping)),
      index_(segment.index),
      is_ranked_(!plan.order.empty()),
      meter_(run.trace(), run.counters()),
      context_(CountingIn(meter_.counters(), run.context())),
      input_(mapping_->file().is_cached
                 ? nullptr
                 : WithPlace([&] { return mapping_->file().path; }, mapping_->file().connect)),
      reader_(Finish(mapping_->file().reader->OpenSegment(index_, context_), Stage::kOpen)),
      columns_(
          info().rows, plan.columns,
          [this](size_t slot) {
            return mapping_->OpenColumn(*reader_, index_, slot, columns_, run_.report()->warnings);
          },
          run.context().round_trip_bytes, mapping_->loan()),
      filter_(std::move(segment.conjuncts), columns_, &run.report()->warnings) {}

SegmentJob::~SegmentJob() {
  if (!strip_) return;
  const Metrics counted = meter_.counters().Snapshot();
  run_.trace()->AddVisit(mapping_->file().number, index_,
                         {*strip_, counted.pages_read,
                          counted.pages_skipped_by_index + counted.pages_skipped_by_selection});
}

RowRanges SegmentJob::Prune(Pruning layers) {
  RowRanges candidates =
      Finish(filter_.Prune(layers, meter_.counters(), mapping_->file().was_kept), Stage::kPrune);
  if (run_.trace() == nullptr) return candidates;
  if (candidates.empty()) {
    const Metrics counted = meter_.counters().Snapshot();
    run_.trace()->SetFate(mapping_->file().number, index_,
                          counted.row_groups_skipped_by_bloom > 0        ? Fate::kBloom
                          : counted.row_groups_skipped_by_dictionary > 0 ? Fate::kDictionary
                                                                         : Fate::kPageIndex);
    return candidates;
  }
  strip_.emplace(info().rows, Fate::kBloom);
  strip_->Raise(filter_.after_bloom_filters(), Fate::kPageIndex);
  // Rows that are never come to lie beyond the cut-off in a top-N, and else beyond the limit.
  strip_->Raise(candidates, is_ranked_ ? Fate::kCutoff : Fate::kNotNeeded);
  return candidates;
}

RowRanges SegmentJob::LookUp(RowRanges candidates) {
  if (!mapping_->file().is_cached) return candidates;
  RowRanges left = Here([&] { return filter_.LookUp(candidates); });
  if (left != candidates) NoteSearched(candidates);
  return left;
}

void SegmentJob::NoteSearched(const RowRanges& rows) {
  if (strip_) strip_->Raise(rows, Fate::kTested);
}

void SegmentJob::TracePasses(CursorRequest& request) {
  // A top-N's winners are marked on top of what its search marked, so they start from the lowest.
  if (!strip_) strip_.emplace(info().rows, is_ranked_ ? Fate::kPartition : Fate::kNotNeeded);
  request.on_pass = [this](const Selection& rows) {
    if (!filter_.empty()) meter_.Switch(Stage::kFilter);
    strip_->Raise(rows, Fate::kTested);
  };
  request.on_filtered = [this, own = std::move(request.on_filtered)](const Selection& rows) {
    meter_.Switch(Stage::kDecode);
    strip_->Raise(rows, Fate::kRead);
    if (own) own(rows);
  };
}

uint64_t SegmentJob::MemoryToRead(std::span<const size_t> slots, const RowRanges& candidates) {
  return Here([&] {
    std::vector<size_t> all = filter_.Slots();
    all.insert(all.end(), slots.begin(), slots.end());
    ColumnCost cost = columns_.CostOf(DistinctSlots(std::move(all)));
    if (cost.stored > 0) run_.ExpectMisses();
    // An index that comes close to the rows spares most pages.
    if (candidates.ranges().back().end - candidates.ranges()[0].begin < info().rows / 4)
      cost.stored /= 4;
    return ReadLimits::Needed(cost, slots.size(), columns_.is_remote());
  });
}

void SegmentJob::Start(CursorRequest request) {
  context_.search_bytes = request.limits.pass_bytes;
  if (run_.trace() != nullptr && !request.candidates.empty()) TracePasses(request);
  Here([&] { cursor_.emplace(columns_, filter_, std::move(request)); });
}

std::vector<Bytes> SegmentJob::Read(std::span<const ByteRange> ranges, Stage stage) {
  if (!input_) input_ = mapping_->file().connect();
  const std::shared_ptr<KeptIndexes>& indexes = mapping_->file().indexes;
  const bool is_metadata =
      stage == Stage::kOpen || (stage == Stage::kPrune && !filter_.is_loading_dictionaries());
  return indexes && is_metadata ? indexes->Read(*input_, ranges, meter_.counters())
                                : ReadCoalesced(*input_, ranges, meter_.counters());
}

std::string SegmentJob::Place() const {
  const TableFile& file = mapping_->file();
  return fmt::format("{}: {} {}", file.path, file.reader->segment_noun(), index_);
}

}  // namespace lakesift
