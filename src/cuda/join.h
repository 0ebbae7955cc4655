#pragma once

#include <span>

#include "cuda/device_column.h"

namespace lakesift::cuda {

// The rows of `batches`, of which there may be none, in one batch. Flat columns are joined on the
// device, and the others on the host.
BatchOnDevice JoinBatches(const std::shared_ptr<Context>& context,
                          const std::shared_ptr<const Schema>& schema,
                          std::span<const BatchOnDevice* const> batches);

}  // namespace lakesift::cuda
