#pragma once

#include "format/orc/decoder/decoder.h"
#include "format/orc/encoding/integer_runs.h"
#include "simd/kernels.h"

// What the decoders of fixed-width values share.
namespace lakesift::orc {

template <typename T>
IntegerRuns<T> OpenIntegers(const ColumnSource& source, StreamKind kind, bool is_signed) {
  return {source.Open(kind, Coding::kIntegerRuns), source.encoding().has_runs_v2, is_signed};
}

// Makes `scratch` hold `count` values.
template <typename T>
T* Scratch(Buffer& scratch, size_t count) {
  scratch.Resize(0);
  return scratch.Extend<T>(count);
}

// Adds room for `count` values of a fixed width.
template <typename T>
T* AddValues(Partial& out, size_t count) {
  out.values.count += count;
  return out.values.values.Extend<T>(count);
}

// Passes a value of `source` for each row of the window, and writes the wanted ones to `out`, which
// must be padded.
template <typename Source, typename T>
void ReadSelected(Source& source, const Selection& rows, Buffer& scratch, T* out) {
  // Reading one value from a run unpacks all of it, so this pays only if whole runs are passed.
  constexpr size_t kLeastGap = 128;
  if (rows.all()) return source.Read(rows.size(), out);
  if (rows.count() < rows.size() / kLeastGap) {
    size_t passed = 0;
    rows.ForEachOffset([&](size_t row) {
      source.Skip(row - std::exchange(passed, row + 1));
      source.Read(1, out++);
    });
    return source.Skip(rows.size() - passed);
  }
  source.Read(rows.size(), Scratch<T>(scratch, rows.size()));
  simd::Compress(scratch.data(), sizeof(T), rows.size(), rows.mask().words(),
                 reinterpret_cast<uint8_t*>(out));
}

}  // namespace lakesift::orc
