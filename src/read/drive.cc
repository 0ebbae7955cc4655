#include "read/drive.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"

namespace lakesift {
namespace {

// A merged read is freed only when all its parts are, so it should not be much larger than a page.
constexpr uint64_t kMostMergedBytes = uint64_t{1} << 20;

// Ranges with no more than this between them are cheaper to read as one.
constexpr uint64_t kCheapLocalGap = 4096;

// Past this many remote requests in a batch, wider gaps are bridged too, up to the next limit.
constexpr size_t kUsualRemoteRequests = 20;
constexpr uint64_t kWidestRemoteGap = uint64_t{1} << 20;

// `order` sorts the ranges.
uint64_t RemoteGap(std::span<const ByteRange> ranges, std::span<const size_t> order,
                   uint64_t trip_bytes) {
  // A request of its own costs no time beside others, but bytes share the link.
  const uint64_t cheap = std::clamp<uint64_t>(trip_bytes / 32, 64 << 10, 128 << 10);
  std::vector<uint64_t> gaps;
  for (size_t i = 1; i < order.size(); ++i)
    gaps.push_back(ranges[order[i]].offset -
                   std::min(ranges[order[i]].offset, ranges[order[i - 1]].end()));
  if (gaps.size() < kUsualRemoteRequests) return cheap;
  const auto widest_bridged = gaps.end() - kUsualRemoteRequests;
  std::nth_element(gaps.begin(), widest_bridged, gaps.end());
  // Just short of it, since many gaps may be of this one size.
  return std::clamp(*widest_bridged, cheap + 1, kWidestRemoteGap) - 1;
}

struct MergedRead {
  ByteRange bytes;
  std::span<const size_t> members;
};

}  // namespace

std::vector<Bytes> ReadCoalesced(const InputFile& file, std::span<const ByteRange> ranges,
                                 Counters& counters) {
  std::vector<size_t> order(ranges.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return ranges[a].offset < ranges[b].offset; });

  const auto& budget = MemoryBudget::Current();
  const uint64_t most_merged =
      std::min(file.is_remote() ? MostRequestBytes(file.trip_bytes()) : kMostMergedBytes,
               budget ? budget->limit() / 16 : UINT64_MAX);
  const uint64_t cheap_gap =
      file.is_remote() ? RemoteGap(ranges, order, file.trip_bytes()) : kCheapLocalGap;
  std::vector<MergedRead> reads;
  for (const size_t& index : order) {
    const ByteRange range = ranges[index];
    if (range.offset > file.version().size || range.length > file.version().size - range.offset) {
      FailBadData("bytes {} to {} are needed, but the file has only {}", range.offset, range.end(),
                  file.version().size);
    }
    MergedRead* last = reads.empty() ? nullptr : &reads.back();
    if (last != nullptr && range.offset <= last->bytes.end() + cheap_gap &&
        range.end() - last->bytes.offset <= most_merged) {
      last->bytes.length = std::max(last->bytes.end(), range.end()) - last->bytes.offset;
      last->members = {last->members.data(), last->members.size() + 1};
    } else {
      reads.push_back({range, {&index, 1}});
    }
  }

  std::vector<Buffer> filled;
  std::vector<ReadRequest> requests;
  for (const MergedRead& read : reads)
    requests.push_back(
        {read.bytes.offset, {filled.emplace_back(read.bytes.length).data(), read.bytes.length}});
  file.Read(requests, counters);

  std::vector<Bytes> buffers(ranges.size());
  for (size_t i = 0; i < reads.size(); ++i) {
    const Bytes bytes = std::move(filled[i]);
    for (const size_t index : reads[i].members)
      buffers[index] =
          bytes.Slice(ranges[index].offset - reads[i].bytes.offset, ranges[index].length);
  }
  return buffers;
}

}  // namespace lakesift
