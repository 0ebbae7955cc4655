#include "scan/extract.h"

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace lakesift {
namespace {

// The rows wanted from one segment.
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
  const std::span<const SegmentInfo> segments = file.reader->segments();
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

void ReadRequest(MappingCache& files, SegmentRequest& request, bool count_reads) {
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
  while (std::optional<RowBatch> piece = job.Next()) request.pieces.push_back(std::move(*piece));
  if (count_reads) job.columns().CountSkippedPages(RowRanges({0, job.info().rows}));
}

}  // namespace

FetchedRows FetchRows(MappingCache& files, std::span<const RowId> ids, bool count_reads) {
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
  run.pool().ParallelFor(std::min(run.allowances().segments, requests.size()), [&](size_t) {
    for (size_t i = next++; i < requests.size(); i = next++) {
      try {
        ReadRequest(files, requests[i], count_reads);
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

void CheckInRange(MappingCache& files, RowId id) {
  const std::span<const std::string> paths = files.plan().table->paths();
  if (id.file >= paths.size())
    Fail(ErrorKind::kOutOfRange, "file {} is out of range: the table has {}", id.file,
         Plural(paths.size(), "file"));
  const uint64_t rows = files.Get(id.file)->file().reader->rows();
  if (id.row >= rows)
    Fail(ErrorKind::kOutOfRange, "row {} is out of range: {} has {}", id.row, paths[id.file],
         Plural(rows, "row"));
}

std::vector<RowId> Locate(MappingCache& files, std::span<const uint64_t> positions) {
  if (positions.empty()) return {};
  const FileTable& table = *files.plan().table;
  const uint64_t last = *std::max_element(positions.begin(), positions.end());
  // Files past the last position are not opened, so they are counted in waves.
  std::vector<uint64_t> starts = {0};
  for (size_t wave = 1; starts.back() <= last; wave *= 2) {
    const size_t first = starts.size() - 1;
    const size_t count = std::min(wave, table.paths().size() - first);
    if (count == 0)
      Fail(ErrorKind::kOutOfRange, "row {} is out of range: the table has {}", last,
           Plural(starts.back(), "row"));
    files.run().pool().ParallelFor(count, [&](size_t i) {
      if (!table.RowsOf(first + i)) files.Get(first + i);
    });
    for (size_t i = 0; i < count; ++i)
      starts.push_back(starts.back() + table.RowsOf(first + i).value());
  }
  std::vector<RowId> ids;
  ids.reserve(positions.size());
  for (const uint64_t position : positions) {
    const size_t file =
        std::upper_bound(starts.begin(), starts.end(), position) - starts.begin() - 1;
    ids.push_back({static_cast<uint32_t>(file), position - starts[file]});
  }
  return ids;
}

}  // namespace lakesift
