#include "format/orc/stream_index.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"

namespace lakesift::orc {

bool StreamIndex::Add(std::span<const uint64_t>& numbers) {
  bool is_complete = true;
  const auto take_if = [&](bool is_there) -> uint64_t {
    if (!is_there) return 0;
    is_complete &= !numbers.empty();
    return is_complete ? std::exchange(numbers, numbers.subspan(1)).front() : 0;
  };
  const Position start{take_if(true), take_if(compression_.has_chunks()),
                       take_if(coding_ != Coding::kRaw), take_if(coding_ == Coding::kBitRuns)};
  const Group before = empty() ? Group{} : groups_.back();
  const bool is_same_chunk = start.chunk == before.start.chunk;
  const bool ascends =
      is_same_chunk ? start.offset >= before.start.offset : start.chunk > before.start.chunk;
  if (!is_complete || !ascends || start.chunk > length_ || start.bits > 8 ||
      start.offset > compression_.chunk_size)
    return false;
  const uint64_t distance = start.offset - (is_same_chunk ? before.start.offset : 0);
  groups_.push_back({start, before.bytes_before + distance});
  return true;
}

ByteRange StreamIndex::BytesOf(size_t first, size_t end) const {
  const uint64_t begin = StartOf(first).chunk;
  return {begin, EndBefore(end) - begin};
}

// A writer notes a position while it still holds values back. They end up in runs after the
// position, and the last of those runs may be filled up from the next group.
uint64_t StreamIndex::Overhang(const Position& start) const {
  if (start.values == 0 && start.bits == 0) return 0;
  constexpr uint64_t kLongestByteRun = 130;
  constexpr uint64_t kLongestIntegerRun = 4'400;
  constexpr uint64_t kLongestVarint = 10;
  const uint64_t held = std::min<uint64_t>(start.values, UINT32_MAX);
  return coding_ == Coding::kIntegerRuns ? held * (kLongestVarint + 2) + kLongestIntegerRun
                                         : held * 2 + kLongestByteRun;
}

uint64_t StreamIndex::EndBefore(size_t group) const {
  if (group >= groups_.size()) return length_;
  const auto [start, bytes_before] = groups_[group];
  const uint64_t overhang = Overhang(start);
  if (!compression_.has_chunks()) return std::min(length_, start.chunk + overhang);
  if (start.offset + overhang == 0) return start.chunk;

  // At worst every chunk is raw. Later positions usually show that they end much sooner.
  const uint64_t chunks =
      CeilDiv(start.offset + overhang, compression_.chunk_size) + (overhang > 0 ? 1 : 0);
  const uint64_t worst = start.chunk + chunks * (ChunkHeader::kSize + compression_.chunk_size);
  auto next = std::ranges::lower_bound(groups_.begin() + group, groups_.end(),
                                       bytes_before + overhang, {}, &Group::bytes_before);
  if (next != groups_.end()) {
    next = std::ranges::upper_bound(next, groups_.end(), next->start.chunk, {},
                                    [](const Group& later) { return later.start.chunk; });
  }
  return std::min({length_, worst, next != groups_.end() ? next->start.chunk : length_});
}

}  // namespace lakesift::orc
