#pragma once

#include <vector>

#include "cuda/decoder.h"
#include "cuda/device_column.h"

namespace lakesift::cuda {

// The step's output at the wanted rows of a pass. Waits. Requires at least one row.
std::vector<BatchOnDevice> Extract(Pass& pass, Decoder& decoder, const LiveRows& rows);

}  // namespace lakesift::cuda
