#include "format/orc/held_bytes.h"

#include <algorithm>

#include "base/fail.h"

namespace lakesift::orc {
namespace {

// Pieces are freed whole, so they should be small; but a chunk that spans two has to be copied.
constexpr uint64_t kMostPieceBytes = uint64_t{2} << 20;

}  // namespace

Resumable<> HeldBytes::Load(std::vector<ByteRange> ranges) {
  std::vector<ByteRange> missing;
  uint64_t offset = 0;
  for (const ByteRange& range : ranges) {
    for (offset = std::max(offset, range.offset); offset < range.end();) {
      const auto next = pieces_.upper_bound(offset);
      const uint64_t held = next == pieces_.end() ? UINT64_MAX : next->first - next->second.size();
      if (held <= offset) {
        offset = next->first;
        continue;
      }
      if (missing.empty() || missing.back().end() != offset ||
          missing.back().length == kMostPieceBytes)
        missing.push_back({offset, 0});
      ByteRange& piece = missing.back();
      offset = std::min({range.end(), held, piece.offset + kMostPieceBytes});
      piece.length = offset - piece.offset;
    }
  }
  std::vector<Bytes> fetched = co_await Fetch(missing);
  for (size_t i = 0; i < missing.size(); ++i) pieces_[missing[i].end()] = std::move(fetched[i]);
}

Bytes HeldBytes::From(uint64_t offset) const {
  const auto piece = pieces_.upper_bound(offset);
  if (piece == pieces_.end() || piece->first - offset > piece->second.size())
    FailBadData("the values run on to byte {}, past where the row index ends them", offset);
  return piece->second.From(piece->second.size() - (piece->first - offset));
}

Bytes HeldBytes::Get(ByteRange range) const {
  if (range.length == 0) return {};
  if (const Bytes first = From(range.offset); first.size() >= range.length)
    return first.Slice(0, range.length);
  Buffer joined;
  joined.Reserve(range.length);
  while (joined.size() < range.length) {
    const Bytes part = From(range.offset + joined.size());
    joined.Append(part.data(), std::min<size_t>(part.size(), range.length - joined.size()));
  }
  return joined;
}

void HeldBytes::ReleaseBefore(uint64_t offset) {
  pieces_.erase(pieces_.begin(), pieces_.upper_bound(offset));
}

}  // namespace lakesift::orc
