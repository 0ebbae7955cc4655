#pragma once

#include <cuda_runtime_api.h>

#include "cuda/kernels/tasks.h"

// The calls that need nvcc. They use the thread's current device.
namespace lakesift::cuda {

// Fails as a launch would if the device cannot be given code.
cudaError_t LoadKernel();

cudaError_t LaunchOnGpu(const Task& task, uint64_t warps, Span<uint64_t> status,
                        cudaStream_t stream);

// With null `scratch` it only sets `scratch_size`.
cudaError_t SumOnGpu(void* scratch, size_t& scratch_size, Span<uint64_t> values,
                     cudaStream_t stream);

}  // namespace lakesift::cuda
