#include "format/orc/stream.h"

#include "base/fail.h"

namespace lakesift::orc {
namespace {

// The run that a row group starts in may begin in the chunk before the cursor's.
constexpr size_t kRecentChunks = 2;

std::string_view NameOf(StreamKind kind) {
  switch (kind) {
    case StreamKind::kPresent: return "PRESENT";
    case StreamKind::kLength: return "LENGTH";
    case StreamKind::kDictionaryData: return "DICTIONARY_DATA";
    case StreamKind::kSecondary: return "SECONDARY";
    default: return "DATA";
  }
}

}  // namespace

Stream::Stream(StreamKind kind, ByteRange place, Coding coding, const Compression& compression,
               Counters& counters)
    : chunk_{{}, place.offset},
      kind_(kind),
      place_(place),
      compression_(compression),
      counters_(counters),
      index_(place.length, coding, compression) {}

Resumable<> Stream::Load(const RowRanges& groups) {
  std::vector<ByteRange> ranges;
  for (const RowRange& run : groups.ranges()) {
    const ByteRange bytes = index_.BytesOf(run.begin, run.end);
    ranges.push_back({place_.offset + bytes.offset, bytes.length});
  }
  return held_.Load(std::move(ranges));
}

void Stream::ReleaseBefore(size_t group) {
  const uint64_t offset = place_.offset + index_.StartOf(group).chunk;
  held_.ReleaseBefore(offset);
  kept_.erase(kept_.begin(), kept_.lower_bound(offset));
}

void Stream::ReleaseAll() {
  held_.ReleaseBefore(UINT64_MAX);
  kept_.clear();
  recent_.clear();
  joined_ = {};
  chunk_ = {{}, place_.offset};
  next_ = end_ = nullptr;
}

Position Stream::Seek(size_t group) {
  const Position start = index_.StartOf(group);
  chunk_ = {{}, place_.offset + start.chunk};
  next_ = end_ = nullptr;
  Skip(start.offset);
  return start;
}

// Enters the next chunk; or, if that says it has no more than `skip` bytes, passes it without
// decompressing it. Returns the bytes passed.
uint64_t Stream::NextChunk(uint64_t skip) {
  const uint64_t start = chunk_.stored_end;
  const auto enter = [&](Chunk chunk) {
    chunk_ = std::move(chunk);
    next_ = chunk_.bytes.data();
    end_ = next_ + chunk_.bytes.size();
    return 0;
  };
  if (start >= place_.end()) FailBadData("it ends before its values do");
  if (!compression_.has_chunks()) {
    const Bytes piece = held_.From(start);
    return enter({piece, start + piece.size()});
  }
  if (const auto kept = kept_.find(start); kept != kept_.end()) return enter(kept->second);
  if (const auto recent = recent_.find(start); recent != recent_.end()) {
    if (keeps_chunks_) kept_.insert(*recent);
    return enter(recent->second);
  }

  const auto stored = [&](ByteRange range) {
    if (range.end() > place_.end()) FailBadData("the chunk at byte {} runs past its end", start);
    return held_.Get(range);
  };
  const ChunkHeader header(stored({start, ChunkHeader::kSize}).data());
  const ByteRange place{start + ChunkHeader::kSize, header.length};
  const Bytes body = stored(place);
  if (header.is_raw) return enter({body, place.end()});
  if (const auto size = StatedSize(compression_.codec, body.span()); size && *size <= skip) {
    enter({{}, place.end()});
    return *size;
  }
  enter({compression_.DecompressChunk(body), place.end()});
  counters_.Add(&Metrics::bytes_decompressed, chunk_.bytes.size());
  if (keeps_chunks_) kept_.emplace(start, chunk_);
  recent_.erase(recent_.upper_bound(start), recent_.end());
  if (recent_.size() == kRecentChunks) recent_.erase(recent_.begin());
  recent_.emplace(start, chunk_);
  return 0;
}

void Stream::Refill() {
  while (next_ == end_) WithPlace([&] { return Place(); }, [&] { return NextChunk(0); });
}

void Stream::SkipAcrossChunks(uint64_t size) {
  while (size > at_hand()) {
    size -= at_hand();
    size -= WithPlace([&] { return Place(); }, [&] { return NextChunk(size); });
  }
  next_ += size;
}

const uint8_t* Stream::TakeAcrossChunks(size_t size) {
  joined_.Resize(0);
  AppendLong(joined_, size);
  return joined_.data();
}

void Stream::AppendLong(Buffer& out, uint64_t size) {
  while (size > 0) {
    const size_t step = std::min<uint64_t>(size, Peek().size());
    out.Append(std::exchange(next_, next_ + step), step);
    size -= step;
  }
}

std::string Stream::Place() const {
  if (place_.length == 0) return fmt::format("the empty {} stream", NameOf(kind_));
  return fmt::format("the {} stream at byte {}", NameOf(kind_), place_.offset);
}

void Stream::FailHere(std::string_view what) const { FailBadData("{}: {}", Place(), what); }

}  // namespace lakesift::orc
