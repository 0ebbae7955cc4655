#include <cub/device/device_scan.cuh>

#include "cuda/backend/launch.h"

namespace lakesift::cuda {

cudaError_t SumOnGpu(void* scratch, size_t& scratch_size, Span<uint64_t> values,
                     cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(
      scratch, scratch_size, reinterpret_cast<uint64_t*>(values.address), values.size, stream);
}

}  // namespace lakesift::cuda
