#include "scan/segment_job.h"

#include "expr/predict.h"

namespace lakesift {

MappingPtr MapFile(const ScanPlan& plan, Run& run, size_t number) {
  run.pool().CheckRunning();
  return std::make_shared<const ReadMapping>(*plan.table, plan.table->Open(number, run.counters()),
                                             plan.columns);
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

std::vector<LiveSegment> LiveSegments(const ScanPlan& plan, Run& run, const ReadMapping& mapping) {
  const std::span<const SegmentInfo> segments = mapping.file().reader->segments();
  std::vector<LiveSegment> live;
  uint64_t skipped = 0;
  const std::optional<FilePart>& part = plan.table->list().part;
  const size_t end = part ? std::min<uint64_t>(part->end, segments.size()) : segments.size();
  for (size_t index = part ? part->begin : 0; index < end; ++index) {
    if (segments[index].rows == 0) continue;
    std::function<Bounds(size_t)> bounds_of;
    if (plan.options.pruning.statistics)
      bounds_of = [&](size_t slot) { return mapping.BoundsOf(index, slot); };
    if (auto conjuncts = OpenConjuncts(plan.filter, run, bounds_of)) {
      live.push_back({index, std::move(*conjuncts)});
    } else {
      ++skipped;
    }
  }
  run.counters().Add(&Metrics::row_groups_skipped_by_statistics, skipped);
  run.counters().Add(live.empty() && skipped > 0 ? &Metrics::files_skipped_by_statistics
                                                 : &Metrics::files_read);
  return live;
}

SegmentJob::SegmentJob(const ScanPlan& plan, Run& run, MappingPtr mapping, LiveSegment segment)
    : run_(run),
      mapping_(std::move(mapping)),
      index_(segment.index),
      input_(WithPlace([&] { return mapping_->file().path; },
                       [&] { return mapping_->file().connect(); })),
      reader_(Finish(mapping_->file().reader->OpenSegment(index_, run.context()))),
      columns_(
          info().rows, plan.columns,
          [this](size_t slot) {
            return mapping_->OpenColumn(*reader_, index_, slot, run_.report()->warnings);
          },
          run.pool(), run.context().round_trip_bytes),
      filter_(std::move(segment.conjuncts), columns_) {}

void SegmentJob::Start(CursorRequest request) {
  Here([&] { cursor_.emplace(columns_, filter_, std::move(request)); });
}

std::string SegmentJob::Place() const {
  const TableFile& file = mapping_->file();
  return fmt::format("{}: {} {}", file.path, file.reader->segment_noun(), index_);
}

}  // namespace lakesift
