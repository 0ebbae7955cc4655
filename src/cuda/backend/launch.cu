#include "cuda/backend/launch.h"
#include "cuda/kernels/kernels.h"

namespace lakesift::cuda {
namespace {

// Warps share nothing. Where each has a page, small blocks let a short one make room for the next.
template <typename AnyTask>
constexpr uint32_t kWarpsPerBlock =
    std::is_same_v<AnyTask, DecompressPages> || std::is_same_v<AnyTask, DecodePages> ? 2 : 8;

// Without the second bound, ptxas spills registers to fit more blocks.
template <typename AnyTask>
__global__ void __launch_bounds__(kLanes* kWarpsPerBlock<AnyTask>, 1)
    Kernel(const __grid_constant__ AnyTask task, uint64_t warps, Status status) {
  const Warp warp{threadIdx.x % kLanes,
                  uint64_t{blockIdx.x} * kWarpsPerBlock<AnyTask> + threadIdx.x / kLanes};
  if (warp.index < warps) RunLane(warp, task, status);
}

template <typename AnyTask>
cudaError_t Launch(AnyTask task, uint64_t warps, Status status, cudaStream_t stream) {
  constexpr uint32_t kWarps = kWarpsPerBlock<AnyTask>;
  const uint64_t blocks = (warps + kWarps - 1) / kWarps;
  if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
  void* arguments[] = {&task, &warps, &status};
  return cudaLaunchKernel(Kernel<AnyTask>, dim3(static_cast<uint32_t>(blocks)),
                          dim3(kWarps * kLanes), arguments, 0, stream);
}

}  // namespace

cudaError_t LoadKernel() {
  cudaFuncAttributes unused;
  return cudaFuncGetAttributes(&unused, Kernel<DecompressPages>);
}

cudaError_t LaunchOnGpu(const Task& task, uint64_t warps, Span<uint64_t> status,
                        cudaStream_t stream) {
  return std::visit([&](const auto& chosen) { return Launch(chosen, warps, {status}, stream); },
                    task);
}

}  // namespace lakesift::cuda
