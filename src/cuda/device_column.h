#pragma once

#include <vector>

#include "column/column.h"
#include "cuda/queue.h"
#include "lakesift/arrow_device_abi.h"

namespace lakesift::cuda {

// A Column in its final layout, whose buffers are on the device.
struct ColumnOnDevice {
  DataType type{};
  size_t length = 0;
  size_t null_count = 0;
  Allocation validity{};  // Empty when no row is null.
  Allocation values{};
  Allocation data{};
  std::vector<ColumnOnDevice> children{};
  std::shared_ptr<const ColumnOnDevice> dictionary{};
};

// Finished rows: the queue that wrote them has been waited for.
struct BatchOnDevice {
  std::shared_ptr<Context> context;
  std::shared_ptr<const Schema> schema;
  size_t rows = 0;
  std::vector<ColumnOnDevice> columns{};
};

// Room for `rows` bits, in whole words.
Allocation AllocateBits(Queue& queue, uint64_t rows);

ColumnOnDevice Upload(Queue& queue, const Column& column);
// Waits.
Column Download(Queue& queue, const ColumnOnDevice& column);

// The caller must release `*out`, which shares the column's buffers.
void Export(Context& context, const ColumnOnDevice& column, ArrowDeviceArray* out);

}  // namespace lakesift::cuda
