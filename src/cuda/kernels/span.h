#pragma once

#include <cstdint>

// The headers of this folder are compiled twice: by nvcc for the GPU, and by the host's compiler
// for the emulator. They keep to C++17, and include nothing from other folders.
#ifdef __CUDACC__
#define LAKESIFT_PORTABLE __host__ __device__ __forceinline__
#else
#define LAKESIFT_PORTABLE inline
#endif

#ifdef __CUDA_ARCH__
#define LAKESIFT_UNROLL _Pragma("unroll")
#else
#define LAKESIFT_UNROLL
#endif

namespace lakesift::cuda {

namespace emulator {

// Set in every address of the emulator's device memory, so that host code that follows one crashes.
inline constexpr uint64_t kDeviceBit = uint64_t{1} << 55;

// Ends the process. It is for mistakes in lakesift that a GPU would punish, never for bad input.
[[noreturn]] void Trap(const char* mistake);

}  // namespace emulator

template <typename T>
LAKESIFT_PORTABLE T Least(T a, T b) {
  return b < a ? b : a;
}

// Values in device memory. Kernels reach memory in no other way, so the emulator can check each
// access. The host may cut a span and pass it on, but not index it.
template <typename T>
struct Span {
  uint64_t address = 0;
  uint64_t size = 0;

  // NOLINTBEGIN(performance-no-int-to-ptr): an address is no pointer until it is on the device.
  LAKESIFT_PORTABLE T& operator[](uint64_t index) const {
#ifdef __CUDA_ARCH__
    T* item = reinterpret_cast<T*>(address) + index;
    __builtin_assume(__isGlobal(item));
    return *item;
#else
    if (index >= size) emulator::Trap("an access out of bounds");
    if ((address & emulator::kDeviceBit) == 0) emulator::Trap("a host address on the device");
    if (address % alignof(T) != 0) emulator::Trap("a misaligned access");
    return reinterpret_cast<T*>(address & ~emulator::kDeviceBit)[index];
#endif
  }
  // NOLINTEND(performance-no-int-to-ptr)

  LAKESIFT_PORTABLE Span Slice(uint64_t first, uint64_t count) const {
#ifndef __CUDA_ARCH__
    if (first > size || count > size - first) emulator::Trap("a slice out of bounds");
#endif
    return {address + first * sizeof(T), count};
  }
  LAKESIFT_PORTABLE Span From(uint64_t first) const { return Slice(first, size - first); }

  template <typename U>
  LAKESIFT_PORTABLE Span<U> As() const {
    return {address, size * sizeof(T) / sizeof(U)};
  }
};

using ByteSpan = Span<uint8_t>;

}  // namespace lakesift::cuda
