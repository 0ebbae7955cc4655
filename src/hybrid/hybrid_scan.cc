#include "hybrid/hybrid_scan.h"

#include <algorithm>

#include "base/text.h"
#include "column/unreadable.h"
#include "expr/bind/bind.h"
#include "hybrid/hybrid_segment.h"
#include "query/run/segment_job.h"
#include "table/pandas_metadata.h"

namespace lakesift {
namespace {

// Calls `visit` with each row group that has rows, on the caller's thread.
template <typename Visit>
void ForEachSegment(const HybridPlan& plan, RowGroups groups, const Visit& visit) {
  Run run({.threads = 1}, plan.filter.size());
  for (const size_t group : groups) {
    if (plan.file->segments()[group].rows == 0) continue;
    HybridSegment segment(plan, run, group, true);
    visit(segment, group);
  }
}

// A struct and one of its fields share a chunk, which is listed once.
void SortAndDeduplicate(std::vector<ByteRange>& ranges, size_t first) {
  const auto begin = ranges.begin() + static_cast<ptrdiff_t>(first);
  std::sort(begin, ranges.end(), [](ByteRange a, ByteRange b) { return a.offset < b.offset; });
  ranges.erase(std::unique(begin, ranges.end()), ranges.end());
}

class HybridSource final : public BatchSource {
 public:
  HybridSource(const HybridRead& read, Run& run) : read_(read), plan_(*read.plan), run_(run) {}

  std::optional<RowBatch> Next() override {
    std::optional<RowBatch> batch;
    run_.Execute([&] {
      while (!batch && (cursor_ || StartGroup())) {
        batch = segment_->Finish(cursor_->Next(), read_.bytes);
        if (!batch) cursor_.reset();
      }
    });
    if (!batch && read_.on_drained) read_.on_drained(std::move(passed_));
    return batch;
  }

 private:
  bool StartGroup() {
    for (; next_group_ < read_.groups.size() && !cursor_; ++next_group_) {
      const size_t group = read_.groups[next_group_];
      const uint64_t rows = plan_.file->segments()[group].rows;
      const uint64_t first = std::exchange(rows_seen_, rows_seen_ + rows);
      if (rows == 0) continue;
      segment_.emplace(plan_, run_, group, read_.use_page_index, !read_.mask);
      CursorRequest request;
      request.candidates = read_.mask
                               ? Selection(0, read_.mask->Slice(first, first + rows)).ToRanges()
                               : segment_->Finish(segment_->filter().PruneWithZones(), read_.bytes);
      request.slots = read_.output->slots;
      request.finish = [this](size_t index, const Column& values) {
        return read_.output->Finish(index, values);
      };
      if (read_.chunk_limit > 0) request.limits.batch_bytes = read_.chunk_limit;
      if (read_.pass_limit > 0)
        request.limits.pass_bytes = request.limits.resident_bytes = read_.pass_limit;
      if (read_.on_drained) {
        passed_.Append(false, rows);
        request.on_filtered = [this, first](const Selection& pass) {
          pass.ForEachOffset(
              [&](size_t offset) { passed_.Set(first + pass.window().begin + offset); });
        };
      }
      cursor_.emplace(segment_->columns(), segment_->filter(), std::move(request));
    }
    return cursor_.has_value();
  }

  const HybridRead& read_;
  const HybridPlan& plan_;
  Run& run_;
  size_t next_group_ = 0;
  uint64_t rows_seen_ = 0;
  std::optional<HybridSegment> segment_;
  std::optional<SegmentCursor> cursor_;
  Bitmap passed_;
};

}  // namespace

void HybridPlan::Bind() {
  const Schema& schema = file->schema();
  SyntaxPtr where = options.where.Resolve(options.params);
  ColumnSlots slots(schema.fields, schema.fields.size());
  Scope scope{.slots = slots, .now = CurrentTime()};
  const Params none;
  Placeholders placeholders(none);
  Selector selector(scope, placeholders);
  selector.AddEntries(options.columns);
  if (!selector.is_plain())
    Fail(ErrorKind::kUnsupported, "a hybrid scan returns stored columns, and computes none");
  std::vector<size_t> projected = selector.PlainSlots();
  filter.clear();
  std::vector<size_t> tested;
  if (where) {
    where = selector.Resolve(where);
    filter = lakesift::Bind(*where, scope);
    // By name, since binding drops the parts of a filter that are always true.
    ColumnSlots named(schema.fields, schema.fields.size());
    Scope of_names{named};
    lakesift::Bind(*where, of_names);
    for (const ColumnRef& column : named.columns()) tested.push_back(slots.Add(column.path));
  }
  columns = slots.columns();
  for (const ColumnRef& column : columns) CheckReadable(column.field);
  std::sort(tested.begin(), tested.end(),
            [&](size_t a, size_t b) { return columns[a].path < columns[b].path; });
  // The caller chooses the row groups, and their order.
  Schema source{.metadata = schema.metadata};
  ForgetPandasRange(source.metadata);
  all = MakeProjection(projected, columns, source, options.strings);
  const std::vector<size_t> sorted = DistinctSlots(tested);
  std::erase_if(projected, [&](size_t slot) { return std::ranges::binary_search(sorted, slot); });
  payload = MakeProjection(std::move(projected), columns, source, options.strings);
  filtered = MakeProjection(std::move(tested), columns, source, options.strings);
}

std::vector<size_t> HybridPlan::AllSlots() const {
  std::vector<size_t> slots = filtered.slots;
  slots.insert(slots.end(), payload.slots.begin(), payload.slots.end());
  return slots;
}

std::optional<ByteRange> HybridPlan::PageIndexRange() const {
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  for (size_t group = 0; group < file->segments().size(); ++group) {
    for (size_t leaf = 0; leaf < file->file_schema().leaves.size(); ++leaf) {
      const parquet::ChunkMetadata chunk = file->footer().Chunk(group, leaf);
      for (const ByteRange index : {chunk.column_index, chunk.offset_index}) {
        if (index.length == 0) continue;
        begin = std::min(begin, index.offset);
        end = std::max(end, index.end());
      }
    }
  }
  return end > 0 ? std::optional(ByteRange{begin, end - begin}) : std::nullopt;
}

std::vector<size_t> PruneWithStatistics(const HybridPlan& plan, RowGroups groups) {
  Run run({.threads = 1}, plan.filter.size());
  std::vector<size_t> live;
  for (const size_t group : groups) {
    if (OpenConjuncts(plan.filter, run, [&](size_t slot) {
          return plan.file->BoundsOf(group, plan.columns[slot].path);
        }))
      live.push_back(group);
  }
  return live;
}

std::vector<ByteRange> AidRanges(const HybridPlan& plan, PruningAid aid, RowGroups groups) {
  std::vector<ByteRange> ranges;
  const bool is_bloom = aid == PruningAid::kBloomFilters;
  ForEachSegment(plan, groups, [&](HybridSegment& segment, size_t) {
    for (const parquet::LeafReader* leaf : segment.LeavesOf(
             is_bloom ? segment.filter().BloomFilterSlots() : segment.filter().DictionarySlots())) {
      ranges.push_back(is_bloom ? plan.file->BloomFilterRange(leaf->metadata())
                                : leaf->metadata().dictionary);
    }
  });
  return ranges;
}

std::vector<size_t> PruneWithAid(const HybridPlan& plan, PruningAid aid, RowGroups groups,
                                 const SuppliedBytes& bytes) {
  std::vector<size_t> pruned;
  ForEachSegment(plan, groups, [&](HybridSegment& segment, size_t group) {
    SegmentFilter& filter = segment.filter();
    if (!segment.Finish(aid == PruningAid::kBloomFilters ? filter.PassesBloomFilters()
                                                         : filter.PassesDictionaries(),
                        bytes))
      pruned.push_back(group);
  });
  std::sort(pruned.begin(), pruned.end());
  std::vector<size_t> live(groups.begin(), groups.end());
  std::erase_if(
      live, [&](size_t group) { return std::binary_search(pruned.begin(), pruned.end(), group); });
  return live;
}

std::vector<ByteRange> ChunkRanges(const HybridPlan& plan, std::span<const size_t> slots,
                                   RowGroups groups) {
  std::vector<ByteRange> ranges;
  ForEachSegment(plan, groups, [&](HybridSegment& segment, size_t) {
    const size_t first = ranges.size();
    for (const parquet::LeafReader* leaf : segment.LeavesOf(slots))
      ranges.push_back(leaf->metadata().pages);
    SortAndDeduplicate(ranges, first);
  });
  return ranges;
}

std::vector<ByteRange> MaskedPayloadRanges(const HybridPlan& plan, RowGroups groups,
                                           const Bitmap& mask) {
  std::vector<ByteRange> ranges;
  uint64_t end = 0;
  ForEachSegment(plan, groups, [&](HybridSegment& segment, size_t) {
    const uint64_t begin = std::exchange(end, end + segment.columns().rows());
    const Selection rows(0, mask.Slice(begin, end));
    const size_t first = ranges.size();
    for (parquet::LeafReader* leaf : segment.LeavesOf(plan.payload.slots)) {
      segment.Finish(leaf->pages().LoadOffsetIndex(), SuppliedBytes());
      const std::vector<ByteRange> needed = leaf->pages().RangesFor(rows);
      ranges.insert(ranges.end(), needed.begin(), needed.end());
    }
    SortAndDeduplicate(ranges, first);
  });
  return ranges;
}

void RequireMaskRows(uint64_t covered, uint64_t rows) {
  if (covered == rows) return;
  Fail(ErrorKind::kInvalidArgument, "the mask covers {}, but the row groups have {}",
       Plural(covered, "row"), FormatCount(rows));
}

Bitmap CheckedMask(std::span<const uint8_t> bits, uint64_t covered, uint64_t rows) {
  RequireMaskRows(covered, rows);
  RequireMaskRows(std::min<uint64_t>(rows, 8 * bits.size()), rows);
  return Bitmap::CopyOf(Bytes::CopyOf(bits).data(), 0, rows);
}

void FailNoRowMask(bool has_begun) {
  Fail(ErrorKind::kInvalidArgument, "{}",
       has_begun ? "the row mask is not complete: drain the filter chunks first"
                 : "there is no row mask to take: read the filter chunks first");
}

std::vector<std::vector<size_t>> RowGroupPasses(const HybridPlan& plan,
                                                std::span<const size_t> slots, RowGroups groups,
                                                uint64_t limit, uint64_t bytes_per_row) {
  std::unordered_map<size_t, ColumnCost> costs;
  ForEachSegment(plan, groups, [&](HybridSegment& segment, size_t group) {
    costs[group] = segment.columns().CostOf(slots);
  });
  std::vector<std::vector<size_t>> passes;
  uint64_t used = 0;
  for (const size_t group : groups) {
    const uint64_t size = costs[group].stored + costs[group].decoded +
                          plan.file->segments()[group].rows * bytes_per_row;
    if (passes.empty() || (limit > 0 && used + size > limit)) {
      passes.emplace_back();
      used = 0;
    }
    passes.back().push_back(group);
    used += size;
  }
  return passes;
}

std::unique_ptr<Execution> StartHybridRead(HybridRead read) {
  const auto shared = std::make_shared<const HybridRead>(std::move(read));
  return std::make_unique<Execution>(
      shared->plan->options, shared->plan->filter.size(),
      [shared](Run& run) { return std::make_unique<HybridSource>(*shared, run); });
}

}  // namespace lakesift
