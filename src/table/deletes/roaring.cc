#include "table/deletes/roaring.h"

#include "base/fail.h"

namespace lakesift {
namespace {

constexpr uint32_t kCookieWithoutRuns = 12346;
constexpr uint32_t kCookieWithRuns = 12347;
// A container holds the values that share their high 16 bits.
constexpr uint64_t kContainerSpan = 1 << 16;
constexpr uint32_t kMostArrayValues = 4096;
// With runs, fewer containers than this come without their offsets.
constexpr uint32_t kLeastIndexedContainers = 4;

void AppendRun(uint64_t first, uint64_t count, uint64_t limit, Bitmap& bits) {
  if (first < bits.size()) FailBadData("the values of a Roaring bitmap are out of order");
  if (first >= limit || count > limit - first)
    FailBadData("a Roaring bitmap marks row {}, but there are only {}", first + count - 1, limit);
  bits.Append(false, first - bits.size());
  bits.Append(true, count);
}

}  // namespace

void AppendRoaring(ByteReader& in, uint64_t base, uint64_t limit, Bitmap& bits) {
  const auto cookie = in.Read<uint32_t>();
  const bool has_runs = (cookie & 0xFFFF) == kCookieWithRuns;
  if (!has_runs && cookie != kCookieWithoutRuns) FailBadData("this is not a Roaring bitmap");
  const uint64_t containers = has_runs ? (cookie >> 16) + 1 : in.Read<uint32_t>();
  const std::span<const uint8_t> is_runs = in.Take(has_runs ? CeilDiv(containers, 8) : 0);
  ByteReader headers(in.Take(4 * containers), "a Roaring bitmap");
  in.Take(!has_runs || containers >= kLeastIndexedContainers ? 4 * containers : 0);

  for (size_t container = 0; container < containers; ++container) {
    const uint64_t first = base + headers.Read<uint16_t>() * kContainerSpan;
    const uint32_t values = headers.Read<uint16_t>() + 1;
    if (has_runs && GetBit(is_runs.data(), container)) {
      for (auto runs = in.Read<uint16_t>(); runs > 0; --runs) {
        const auto start = in.Read<uint16_t>();
        AppendRun(first + start, in.Read<uint16_t>() + 1, limit, bits);
      }
    } else if (values <= kMostArrayValues) {
      for (uint32_t i = 0; i < values; ++i) AppendRun(first + in.Read<uint16_t>(), 1, limit, bits);
    } else {
      const Bytes stored = Bytes::CopyOf(in.Take(kContainerSpan / 8));
      const Bitmap dense = Bitmap::CopyOf(stored.data(), 0, kContainerSpan);
      const size_t end = dense.EndOfSet(0, kContainerSpan);
      if (dense.Count() != values)
        FailBadData("a Roaring bitmap does not have the values that it counts");
      AppendRun(first, 0, limit, bits);
      bits.Append(dense.bytes(), 0, end - 1);
      AppendRun(first + end - 1, 1, limit, bits);
    }
  }
}

}  // namespace lakesift
