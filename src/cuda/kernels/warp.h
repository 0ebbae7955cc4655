#pragma once

#include "cuda/kernels/span.h"

namespace lakesift::cuda {

inline constexpr uint32_t kLanes = 32;

namespace emulator {

// Waits until all lanes have called this from the same line, and gives the value of each.
const uint64_t* Meet(uint64_t value, int line);

}  // namespace emulator

LAKESIFT_PORTABLE uint32_t CountBits(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

// Requires a set bit.
LAKESIFT_PORTABLE uint32_t FirstBit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(bits)) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

// A bit for each of the first `count` lanes.
LAKESIFT_PORTABLE uint32_t FirstLanes(uint64_t count) {
  return count >= kLanes ? ~0U : (1U << count) - 1;
}

// One lane's view of the 32 that work together. All of them must reach each call of Sync, Ballot,
// Any, From and SumUpTo; only Sync lets a lane read what another has written.
struct Warp {
  uint32_t lane;
  uint64_t index;  // Of the warp, in its launch.

  // For kernels that give each lane one item.
  LAKESIFT_PORTABLE uint64_t item() const { return index * kLanes + lane; }
  LAKESIFT_PORTABLE bool IsIn(uint32_t lanes) const { return (lanes >> lane & 1) != 0; }
  // How many of `lanes` come before this one.
  LAKESIFT_PORTABLE uint32_t RankIn(uint32_t lanes) const {
    return CountBits(lanes & FirstLanes(lane));
  }

  LAKESIFT_PORTABLE void Sync([[maybe_unused]] int line = __builtin_LINE()) const {
#ifdef __CUDA_ARCH__
    __syncwarp();
#else
    emulator::Meet(0, line);
#endif
  }

  LAKESIFT_PORTABLE uint32_t Ballot(bool vote, [[maybe_unused]] int line = __builtin_LINE()) const {
#ifdef __CUDA_ARCH__
    return __ballot_sync(~0U, vote);
#else
    const uint64_t* votes = emulator::Meet(vote ? 1 : 0, line);
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < kLanes; ++i) lanes |= static_cast<uint32_t>(votes[i]) << i;
    return lanes;
#endif
  }

  LAKESIFT_PORTABLE bool Any(bool vote, int line = __builtin_LINE()) const {
    return Ballot(vote, line) != 0;
  }

  // The value that lane `source`, modulo 32, passes. T has 4 or 8 bytes.
  template <typename T>
  LAKESIFT_PORTABLE T From(uint32_t source, T value,
                           [[maybe_unused]] int line = __builtin_LINE()) const {
#ifdef __CUDA_ARCH__
    return __shfl_sync(~0U, value, static_cast<int>(source % kLanes));
#else
    return static_cast<T>(emulator::Meet(value, line)[source % kLanes]);
#endif
  }

  // Of the values of this lane and those before it. It wraps around.
  LAKESIFT_PORTABLE uint64_t SumUpTo(uint64_t value) const {
    LAKESIFT_UNROLL
    for (uint32_t distance = 1; distance < kLanes; distance *= 2) {
      const uint64_t earlier = From(lane - distance, value);
      if (lane >= distance) value += earlier;
    }
    return value;
  }
};

// The emulator runs one lane at a time, but several streams at once.

LAKESIFT_PORTABLE void AtomicAdd(uint32_t& target, uint32_t value) {
#ifdef __CUDA_ARCH__
  atomicAdd(&target, value);
#else
  __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#endif
}

LAKESIFT_PORTABLE void AtomicOr(uint32_t& target, uint32_t value) {
#ifdef __CUDA_ARCH__
  atomicOr(&target, value);
#else
  __atomic_fetch_or(&target, value, __ATOMIC_RELAXED);
#endif
}

// Only for a target that one stream has to itself.
LAKESIFT_PORTABLE void AtomicMin(uint64_t& target, uint64_t value) {
#ifdef __CUDA_ARCH__
  atomicMin(reinterpret_cast<unsigned long long*>(&target), value);
#else
  target = Least(target, value);
#endif
}

}  // namespace lakesift::cuda
