#pragma once

#include "cuda/kernels/decode.h"
#include "cuda/kernels/decompress.h"
#include "cuda/kernels/filter.h"
#include "cuda/kernels/layout.h"
#include "cuda/kernels/masks.h"

namespace lakesift::cuda {

// What every lane of a launch runs, for any of the tasks.
template <typename AnyTask>
LAKESIFT_PORTABLE void RunLane(const Warp& warp, const AnyTask& task, Status status) {
  if (!status.HasFault(warp)) Run(warp, task, status);
}

}  // namespace lakesift::cuda
