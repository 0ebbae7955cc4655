#include "scan/extract.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "scan/block_scan.h"

namespace lakesift {
namespace {

// The rows wanted from one segment, or from a whole file that has none.
struct SegmentRequest {
  uint32_t file;
  size_t segment;
  RowRanges rows{};
  std::vector<RowBatch> pieces{};
};

bool HasDictionary(const DataType& type) {
  return type.id == TypeId::kDictionary ||
         std::any_of(type.children.begin(), type.children.end(),
                     [](const Field& child) { return HasDictionary(child.type); });
}

// `ids` are sorted, and all of one file.
std::vector<SegmentRequest> SplitBySegment(MappingCache& files, std::span<const RowId> ids) {
  CheckInRange(files, ids.back());
  const TableFile file = files.Get(ids.back().file)->file();
  const SegmentInfo whole_file{0, UINT64_MAX};
  const std::span<const SegmentInfo> segments =
      file.reader ? file.reader->segments() : std::span(&whole_file, 1);
  std::vector<SegmentRequest> requests;
  size_t segment = 0;
  for (const RowId& id : ids) {
    while (id.row >= segments[segment].first_row + segments[segment].rows) ++segment;
    if (requests.empty() || requests.back().segment != segment)
      requests.push_back({file.number, segment});
    const uint64_t row = id.row - segments[segment].first_row;
    requests.back().rows.Add({row, row + 1});
  }
  return requests;
}

std::vector<SegmentRequest> PlanRequests(MappingCache& files, std::span<const RowId> sorted,
                                         bool count_reads) {
  std::vector<std::span<const RowId>> by_file;
  for (auto begin = sorted.begin(); begin != sorted.end(); begin = by_file.back().end()) {
    by_file.emplace_back(begin,
                         std::upper_bound(begin, sorted.end(), RowId{begin->file, UINT64_MAX}));
  }
  std::vector<std::vector<SegmentRequest>> split(by_file.size());
  files.run().pool().ParallelFor(by_file.size(),
                                 [&](size_t i) { split[i] = SplitBySegment(files, by_file[i]); });
  std::vector<SegmentRequest> requests;
  for (auto& of_file : split)
    std::move(of_file.begin(), of_file.end(), std::back_inserter(requests));
  if (count_reads) {
    files.run().counters().Add(&Metrics::files_read, by_file.size());
    files.run().counters().Add(&Metrics::row_groups_read, requests.size());
  }
  return requests;
}

using KeepPiece = std::function<void(RowBatch)>;

// Cuts the file as far as the last wanted row, and converts only the wanted ones.
void ReadForward(MappingCache& files, const SegmentRequest& request, const KeepPiece& keep) {
  Run& run = files.run();
  const MappingPtr mapping = files.Get(request.file);
  const BlockScan scan(files.plan(), run, mapping,
                       [](size_t, const Column& values) { return values; });
  const std::unique_ptr<BlockStream> blocks = scan.Open(&request.rows);
  const uint64_t end = request.rows.ranges().back().end;
  for (uint64_t rows_seen = 0; rows_seen < end;) {
    std::vector<std::unique_ptr<Block>> wave;
    while (rows_seen < end &&
           wave.size() < std::min(run.allowances().segments, run.allowances().threads)) {
      std::unique_ptr<Block> block = scan.Next(*blocks);
      if (!block) FailNoSuchRow(end - 1, mapping->file().path, rows_seen);
      rows_seen = block->rows().end;
      if (!request.rows.Overlapping(block->rows()).empty()) wave.push_back(std::move(block));
    }
    std::vector<BlockResult> results(wave.size());
    run.pool().ParallelFor(wave.size(),
                           [&](size_t i) { results[i] = scan.Read(*wave[i], &request.rows); });
    for (BlockResult& result : results) {
      if (!result.corrupt.empty()) FailCorrupt(result.corrupt[0].record, false);
      for (RowBatch& batch : result.batches) keep(std::move(batch));
    }
  }
}

void ReadSegment(MappingCache& files, const SegmentRequest& request, bool count_reads,
                 const KeepPiece& keep) {
  const Projection& output = files.plan().output;
  Run& run = files.run();
  SegmentJob job(files.plan(), run, files.Get(request.file), {request.segment});
  ReadLimits limits = run.allowances().read;
  // Few of a pass's pages hold a wanted row, so it can cover far more of the segment.
  limits.pass_bytes = limits.resident_bytes / 2;
  // A few rows should not keep a whole dictionary alive, unless the result is to have it.
  const auto finish = [&](size_t index, Column values) {
    return HasDictionary(output.schema->fields[index].type) ? values
                                                            : DecodedDeeply(std::move(values));
  };
  job.Start({request.rows, output.slots, finish, limits});
  while (std::optional<RowBatch> piece = job.Next()) keep(std::move(*piece));
  if (count_reads) job.columns().CountSkippedPages(RowRanges({0, job.info().rows}));
}

}  // namespace

FetchedRows FetchRows(MappingCache& files, std::span<const RowId> ids, bool count_reads,
                      uint64_t most_bytes) {
  std::vector<std::pair<RowId, size_t>> sorted(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) sorted[i] = {ids[i], i};
  std::sort(sorted.begin(), sorted.end());
  std::vector<RowId> distinct;
  for (const auto& [id, unused] : sorted) {
    if (distinct.empty() || distinct.back() != id) distinct.push_back(id);
  }

  std::vector<SegmentRequest> requests = PlanRequests(files, distinct, count_reads);
  Run& run = files.run();
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> bytes = 0;
  run.pool().ParallelFor(std::min(run.allowances().segments, requests.size()), [&](size_t) {
    for (size_t i = next++; i < requests.size(); i = next++) {
      try {
        const auto keep = [&](RowBatch piece) {
          if ((bytes += piece.ByteSize()) > most_bytes && distinct.size() > 1)
            throw BatchTooLarge(ErrorKind::kOutOfMemory, "the rows do not fit the memory limit");
          requests[i].pieces.push_back(std::move(piece));
        };
        files.Get(requests[i].file)->file().forward
            ? ReadForward(files, requests[i], keep)
            : ReadSegment(files, requests[i], count_reads, keep);
      } catch (...) {
        next = requests.size();
        throw;
      }
    }
  });

  FetchedRows fetched{{}, std::vector<RowRef>(ids.size())};
  for (SegmentRequest& request : requests)
    std::move(request.pieces.begin(), request.pieces.end(), std::back_inserter(fetched.pieces));
  RowRef place;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const bool is_new = i > 0 && sorted[i].first != sorted[i - 1].first;
    if (is_new && ++place.row == fetched.pieces[place.source].rows) place = {place.source + 1, 0};
    fetched.order[sorted[i].second] = place;
  }
  return fetched;
}

std::vector<RowBatch> Arrange(const FetchedRows& rows, const Projection& output, size_t batch_rows,
                              WorkerPool& pool) {
  std::vector<RowBatch> batches;
  for (std::span<const RowRef> left = rows.order; !left.empty();) {
    pool.CheckRunning();
    RowBatch batch{std::min(batch_rows, left.size()), std::vector<Column>(output.slots.size())};
    try {
      pool.ParallelFor(batch.columns.size(), [&](size_t index) {
        std::vector<const Column*> sources;
        for (const RowBatch& piece : rows.pieces) sources.push_back(&piece.columns[index]);
        batch.columns[index] =
            WithPlace([&] { return "column " + output.schema->fields[index].name; },
                      [&] {
                        return output.Finish(
                            index, Gather(sources[0]->type, sources, left.first(batch.rows)));
                      });
      });
    } catch (const BatchTooLarge&) {
      if (batch.rows == 1) throw;
      batch_rows = batch.rows / 2;
      continue;
    }
    left = left.subspan(batch.rows);
    batches.push_back(std::move(batch));
  }
  return batches;
}

std::optional<RowBatch> TakeFirst(std::deque<RowBatch>& batches) {
  if (batches.empty()) return std::nullopt;
  RowBatch first = std::move(batches.front());
  batches.pop_front();
  return first;
}

}  // namespace lakesift
