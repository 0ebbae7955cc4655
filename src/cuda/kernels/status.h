#pragma once

#include "cuda/kernels/tasks.h"
#include "cuda/kernels/warp.h"

namespace lakesift::cuda {

// Where the kernels of one stream report damage; see kNoFault.
struct Status {
  Span<uint64_t> word;

  // Any lane may call this alone.
  LAKESIFT_PORTABLE void Report(uint32_t place, Fault fault) const {
    AtomicMin(word[0], uint64_t{place} << 8 | static_cast<uint8_t>(fault));
  }

  // A vote, because another warp may report between the reads of two lanes.
  LAKESIFT_PORTABLE bool HasFault(const Warp& warp) const { return warp.Any(word[0] != kNoFault); }
};

}  // namespace lakesift::cuda
