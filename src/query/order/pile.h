#pragma once

#include "column/gather.h"
#include "column/row_ranges.h"
#include "query/plan/plan.h"

namespace lakesift {

// Rows in memory, in plain types and in the order that they came. A RowRef counts from the start of
// a stretch's batch.
struct Stretch {
  std::shared_ptr<const RowBatch> batch;
  RowRange rows;
};
using Pile = std::vector<Stretch>;

Stretch WholeOf(RowBatch batch);

// About what one of its rows takes up once it is gathered; at least 1.
uint64_t BytesPerRow(const Pile& pile);

// Copies the rows of `order` into consecutive batches, as many as it takes to keep each near
// `most_bytes`. With `output`, they have only its columns, computed and in their final layout.
void Arrange(const Pile& pile, std::span<const RowRef> order, uint64_t most_bytes,
             const Projection* output, const std::function<void(RowBatch)>& take,
             WarningLog* warnings = nullptr);

}  // namespace lakesift
