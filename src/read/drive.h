#pragma once

#include <span>
#include <vector>

#include "base/counters.h"
#include "format/resumable.h"
#include "io/input_file.h"

namespace lakesift {

// Reads ranges in any order, even overlapping ones, as few larger reads. `pool` may be null.
std::vector<Bytes> ReadCoalesced(const InputFile& file, std::span<const ByteRange> ranges,
                                 Counters& counters, WorkerPool* pool);

// Runs a reader's work to its end, with bytes from `file`.
template <typename T>
T Drive(Resumable<T> work, const InputFile& file, Counters& counters, WorkerPool* pool = nullptr) {
  while (Fetch* fetch = work.Advance())
    fetch->Supply(ReadCoalesced(file, fetch->ranges(), counters, pool));
  return work.Take();
}

}  // namespace lakesift
