#include "cuda/backend/launch.h"
#include "cuda/kernels/kernels.h"

namespace lakesift::cuda {
namespace {

// Warps share nothing. Small blocks let a short page make room for the next one soon.
constexpr uint32_t kWarpsPerBlock = 2;

// Without the second bound, ptxas spills registers to fit more blocks.
template <typename AnyTask>
__global__ void __launch_bounds__(kWarpsPerBlock* kLanes, 1)
    Kernel(const __grid_constant__ AnyTask task, uint64_t warps, Status status) {
  const Warp warp{threadIdx.x % kLanes,
                  uint64_t{blockIdx.x} * kWarpsPerBlock + threadIdx.x / kLanes};
  if (warp.index < warps) RunLane(warp, task, status);
}

template <typename AnyTask>
cudaError_t Launch(AnyTask task, uint64_t warps, Status status, cudaStream_t stream) {
  const uint64_t blocks = (warps + kWarpsPerBlock - 1) / kWarpsPerBlock;
  if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
  void* arguments[] = {&task, &warps, &status};
  return cudaLaunchKernel(Kernel<AnyTask>, dim3(static_cast<uint32_t>(blocks)),
                          dim3(kWarpsPerBlock * kLanes), arguments, 0, stream);
}

}  // namespace

cudaError_t LaunchOnGpu(const Task& task, uint64_t warps, Span<uint64_t> status,
                        cudaStream_t stream) {
  return std::visit([&](const auto& chosen) { return Launch(chosen, warps, {status}, stream); },
                    task);
}

}  // namespace lakesift::cuda
