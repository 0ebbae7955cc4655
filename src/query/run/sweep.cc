#include "query/run/sweep.h"

#include "base/text.h"
#include "expr/prune/spread.h"
#include "query/run/block_segment.h"
#include "query/run/scheduler.h"

namespace lakesift {
namespace {

// A row group, or whatever else a format with random access calls it. Its first step prunes.
class StoredSegment final : public Segment {
 public:
  // With `rows`, which count from its start, nothing is pruned.
  StoredSegment(const Sweep& sweep, MappingPtr mapping, LiveSegment segment,
                std::optional<RowRanges> rows)
      : sweep_(sweep),
        mapping_(std::move(mapping)),
        segment_(std::move(segment)),
        rows_(mapping_->file().reader->segments()[segment_.index].rows),
        is_chosen_(rows.has_value()),
        candidates_(std::move(rows)) {}

  void set_weight(double weight) { weight_ = weight; }
  void StartAt(uint64_t row) { position_ = row; }
  uint64_t need() const override { return need_; }

  Yield Step(const Allowance& allowance, const Follow& /*follow*/) override {
    if (!job_) job_.emplace(sweep_.plan, sweep_.run, mapping_, segment_);
    if (!candidates_) candidates_ = job_->LookUp(job_->Prune(sweep_.plan.options.pruning));
    if (need_ == 0 && !candidates_->empty()) {
      need_ = job_->MemoryToRead(sweep_.output.slots, *candidates_);
      return {};
    }
    if (!job_->has_started()) StartCursor(allowance);
    std::optional<RowBatch> batch = job_->Next();
    if (batch && sweep_.refine) batch = sweep_.refine(std::move(*batch));
    const uint64_t before = std::exchange(position_, batch ? job_->position() : rows_);
    sweep_.run.AddProgress(weight_ * static_cast<double>(position_ - before) /
                           static_cast<double>(rows_));
    if (batch) return {std::move(*batch)};
    if (!is_chosen_ || sweep_.counts_files)
      job_->columns().CountSkippedPages(is_chosen_ ? RowRanges({0, rows_}) : *candidates_);
    return {.is_last = true};
  }

  void Suspend() override {
    job_.reset();
    evaluator_.reset();
  }

 private:
  void StartCursor(const Allowance& allowance) {
    const Projection& output = sweep_.output;
    ReadLimits limits = ReadLimits::Within(allowance.memory, sweep_.batch_rows, output.slots.size(),
                                           job_->columns().is_remote());
    // Few of a pass's pages hold a chosen row, so it can cover far more of the segment.
    if (is_chosen_) limits.pass_bytes = std::max(limits.pass_bytes, allowance.memory / 4);
    CursorRequest request{
        candidates_.value_or(RowRanges()).Intersect(RowRanges({position_, rows_})), output.slots,
        [&output](size_t index, const Column& values) { return output.Finish(index, values); },
        limits, allowance.row_limit};
    if (!output.terms.empty()) {
      request.complete = [&output, &evaluator = evaluator_.emplace(&sweep_.run.report()->warnings)](
                             RowBatch read) { return output.Compute(std::move(read), evaluator); };
    }
    if (job_->columns().is_remote() && sweep_.plan.options.pruning.statistics) {
      std::vector<PredicatePtr> open;
      for (const OpenConjunct& conjunct : segment_.conjuncts) open.push_back(conjunct.predicate);
      request.expects_matches_throughout = SeemsToPassInEveryPage(
          open, [&](size_t slot) { return mapping_->BoundsOf(segment_.index, slot); });
    }
    job_->Start(std::move(request));
  }

  const Sweep& sweep_;
  const MappingPtr mapping_;
  const LiveSegment segment_;
  const uint64_t rows_;
  const bool is_chosen_;
  std::optional<RowRanges> candidates_;
  double weight_ = 0;
  uint64_t need_ = 0;
  uint64_t position_ = 0;  // The rows before this one have been given.
  std::optional<Evaluator> evaluator_;
  std::optional<SegmentJob> job_;
};

using StoredSegments = std::vector<std::unique_ptr<StoredSegment>>;

StoredSegments SegmentsHolding(const Sweep& sweep, const MappingPtr& mapping,
                               const RowRanges& rows) {
  const FileReader& reader = *mapping->file().reader;
  if (const uint64_t last = rows.ranges().back().end - 1; last >= reader.rows())
    FailNoSuchRow(last, mapping->file().path, reader.rows());
  StoredSegments segments;
  for (size_t index = 0; index < reader.segments().size(); ++index) {
    const uint64_t first = reader.segments()[index].first_row;
    const RowRange all{first, first + reader.segments()[index].rows};
    RowRanges own;
    for (const RowRange& range : rows.Overlapping(all)) {
      const RowRange shared = range.Intersect(all);
      own.Add({shared.begin - first, shared.end - first});
    }
    if (!own.empty())
      segments.push_back(
          std::make_unique<StoredSegment>(sweep, mapping, LiveSegment{index}, std::move(own)));
  }
  if (sweep.counts_files) {
    sweep.run.counters().Add(&Metrics::files_read);
    sweep.run.counters().Add(&Metrics::row_groups_read, segments.size());
  }
  return segments;
}

StoredSegments SegmentsThatMayPass(const Sweep& sweep, const Sweep::File& file,
                                   const MappingPtr& mapping) {
  StoredSegments segments;
  for (LiveSegment& live :
       file.segment ? std::vector{*file.segment}
                    : LiveSegments(sweep.plan, sweep.run, *mapping, sweep.counts_files)) {
    const SegmentInfo& info = mapping->file().reader->segments()[live.index];
    if (info.first_row + info.rows <= file.first_row) continue;
    if (sweep.settle && live.conjuncts.empty() && sweep.settle(*mapping, live.index)) continue;
    segments.push_back(
        std::make_unique<StoredSegment>(sweep, mapping, std::move(live), std::nullopt));
    if (file.first_row > info.first_row) segments.back()->StartAt(file.first_row - info.first_row);
  }
  return segments;
}

double WeightOfAFile(const Sweep& sweep) {
  return sweep.weight / static_cast<double>(sweep.files.size());
}

// Opens a file, and is followed by its segments.
class FileSegment final : public Segment {
 public:
  FileSegment(const Sweep& sweep, const Sweep::File& file) : sweep_(sweep), file_(file) {}

  Yield Step(const Allowance& /*allowance*/, const Follow& follow) override {
    const MappingPtr mapping = sweep_.map_file(file_.number);
    std::vector<std::unique_ptr<Segment>> followers;
    if (mapping->file().forward) {
      followers.push_back(FirstBlockOf(sweep_, file_, mapping, WeightOfAFile(sweep_)));
    } else {
      StoredSegments segments = file_.rows ? SegmentsHolding(sweep_, mapping, *file_.rows)
                                           : SegmentsThatMayPass(sweep_, file_, mapping);
      for (std::unique_ptr<StoredSegment>& segment : segments) {
        segment->set_weight(WeightOfAFile(sweep_) / static_cast<double>(segments.size()));
        followers.push_back(std::move(segment));
      }
    }
    if (followers.empty()) sweep_.run.AddProgress(WeightOfAFile(sweep_));
    follow(std::move(followers));
    return {.is_last = true};
  }

 private:
  const Sweep& sweep_;
  const Sweep::File& file_;
};

}  // namespace

Sweep Sweep::Of(const ScanPlan& plan, Run& run) {
  Sweep sweep{plan,
              run,
              {},
              plan.output,
              plan.options.batch_rows,
              plan.options.limit,
              run.budget().limit()};
  for (const uint32_t number : plan.files) sweep.files.push_back({number});
  sweep.map_file = [&plan, &run](size_t file) { return MapFile(plan, run, file); };
  return sweep;
}

std::unique_ptr<BatchSource> Start(Sweep sweep) {
  const auto shared = std::make_shared<const Sweep>(std::move(sweep));
  const auto make = [shared](size_t i) -> std::unique_ptr<Segment> {
    const Sweep::File& file = shared->files[i];
    if (!shared->plan.table->listing().needs_consumer)
      return std::make_unique<FileSegment>(*shared, file);
    // Such a table has one part, which is thus opened by the consumer, as the pass starts.
    return FirstBlockOf(*shared, file, shared->map_file(file.number), shared->weight);
  };
  const auto on_corrupt = [shared](const CorruptRecord& record) {
    const auto& callback = shared->plan.options.on_corrupt.callback;
    shared->run.counters().Add(&Metrics::corrupt_records);
    callback ? callback(record) : shared->run.report()->warnings.AddSkipped(record);
  };
  return Schedule({shared->files.size(), make, shared->memory, shared->limit, on_corrupt},
                  shared->run);
}

void FailNoSuchRow(uint64_t row, const std::string& path, uint64_t rows) {
  Fail(ErrorKind::kOutOfRange, "row {} is out of range: {} has {}", row, path, Plural(rows, "row"));
}

}  // namespace lakesift
