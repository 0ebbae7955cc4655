#include "read/drive.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/worker_pool.h"

namespace lakesift {
namespace {

// A merged read is freed only when all its parts are, so it should not be much larger than a page.
constexpr uint64_t kMostMergedBytes = uint64_t{1} << 20;

struct MergedRead {
  ByteRange bytes;
  std::span<const size_t> members;
};

}  // namespace

std::vector<Bytes> ReadCoalesced(const InputFile& file, std::span<const ByteRange> ranges,
                                 Counters& counters, WorkerPool* pool) {
  std::vector<size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return ranges[a].offset < ranges[b].offset; });

  const auto& budget = MemoryBudget::OfThisThread();
  const uint64_t most_merged =
      budget ? std::min(kMostMergedBytes, budget->limit() / 16) : kMostMergedBytes;
  std::vector<MergedRead> reads;
  for (const size_t& index : order) {
    const ByteRange range = ranges[index];
    if (range.offset > file.version().size || range.length > file.version().size - range.offset) {
      FailBadData("bytes {} to {} are needed, but the file has only {}", range.offset, range.end(),
                  file.version().size);
    }
    MergedRead* last = reads.empty() ? nullptr : &reads.back();
    if (last != nullptr && range.offset <= last->bytes.end() + file.cheap_gap() &&
        range.end() - last->bytes.offset <= most_merged) {
      last->bytes.length = std::max(last->bytes.end(), range.end()) - last->bytes.offset;
      last->members = {last->members.data(), last->members.size() + 1};
    } else {
      reads.push_back({range, {&index, 1}});
    }
  }

  std::vector<Bytes> buffers(ranges.size());
  const auto read = [&](size_t i) {
    const Bytes bytes = file.Read(reads[i].bytes);
    for (const size_t index : reads[i].members)
      buffers[index] =
          bytes.Slice(ranges[index].offset - reads[i].bytes.offset, ranges[index].length);
  };
  uint64_t total = 0;
  for (const MergedRead& merged : reads) total += merged.bytes.length;
  ForEachIndex(total >= kMostMergedBytes ? pool : nullptr, reads.size(), read);
  counters.Add(&Metrics::requests, reads.size());
  counters.Add(&Metrics::bytes_read, total);
  return buffers;
}

}  // namespace lakesift
