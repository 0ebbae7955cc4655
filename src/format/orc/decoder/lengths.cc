#include "format/orc/decoder/lengths.h"

#include <numeric>

#include "format/orc/decoder/selected.h"

namespace lakesift::orc {

Lengths::Lengths(const ColumnSource& source)
    : runs_(OpenIntegers<uint32_t>(source, StreamKind::kLength, false)) {}

uint64_t Lengths::Skip(uint64_t count) {
  uint64_t total = 0;
  while (count > 0) {
    const size_t step = std::min<uint64_t>(count, kMostStepEntries);
    uint32_t* const lengths = Scratch<uint32_t>(scratch_, step);
    runs_.Read(step, lengths);
    total = std::accumulate(lengths, lengths + step, total);
    count -= step;
  }
  return total;
}

uint64_t Lengths::Read(const Selection& rows, DenseValues& out) {
  const size_t size = rows.size();
  uint32_t* ends = out.values.Extend<uint32_t>(rows.count());
  out.count += rows.count();
  const uint64_t begin = ends[-1];
  uint64_t end = begin;
  if (rows.all()) {
    runs_.Read(size, ends);
    for (size_t i = 0; i < size; ++i) ends[i] = static_cast<uint32_t>(end += ends[i]);
    return CheckedOffset(end) - begin;
  }
  uint32_t* const lengths = Scratch<uint32_t>(scratch_, size);
  uint64_t* const starts = Scratch<uint64_t>(starts_, size + 1);
  runs_.Read(size, lengths);
  uint64_t total = starts[0] = 0;
  for (size_t i = 0; i < size; ++i) starts[i + 1] = total += lengths[i];
  rows.ForEachOffset([&](size_t i) { *ends++ = static_cast<uint32_t>(end += lengths[i]); });
  CheckedOffset(end);
  return total;
}

}  // namespace lakesift::orc
