#include "query/order/pile.h"

#include <unordered_map>

#include "base/runtime/tasks.h"

namespace lakesift {
namespace {

// Fewer values are not worth waking a worker for.
constexpr size_t kLeastParallelValues = 8192;

RowBatch GatherRows(const Pile& pile, std::span<const RowRef> rows, const Projection* output) {
  std::vector<const RowBatch*> batches;
  std::vector<RowRef> renumbered;
  if (rows.size() < pile.size()) {
    // Each source has a cost, whether or not a row comes from it.
    std::unordered_map<uint32_t, uint32_t> numbers;
    for (const RowRef& row : rows) {
      const auto [entry, is_new] = numbers.try_emplace(row.source, numbers.size());
      if (is_new) batches.push_back(pile[row.source].batch.get());
      renumbered.push_back({entry->second, row.row});
    }
    rows = renumbered;
  } else {
    for (const Stretch& stretch : pile) batches.push_back(stretch.batch.get());
  }
  RowBatch batch{rows.size()};
  batch.columns.resize(output != nullptr ? output->slots.size() : batches[0]->columns.size());
  const auto gather = [&](size_t index) {
    std::vector<const Column*> sources;
    sources.reserve(batches.size());
    for (const RowBatch* source : batches) sources.push_back(&source->columns[index]);
    Column& column = batch.columns[index] = Gather(sources[0]->type, sources, rows);
    if (output == nullptr || !output->terms.empty()) return;
    column = WithPlace([&] { return "column " + output->schema->fields[index].name; },
                       [&] { return output->Finish(index, column); });
  };
  if (rows.size() * batch.columns.size() >= kLeastParallelValues) {
    ParallelFor(batch.columns.size(), gather);
  } else {
    for (size_t index = 0; index < batch.columns.size(); ++index) gather(index);
  }
  return batch;
}

}  // namespace

Stretch WholeOf(RowBatch batch) {
  const RowRange rows{0, batch.rows};
  return {std::make_shared<const RowBatch>(std::move(batch)), rows};
}

uint64_t BytesPerRow(const Pile& pile) {
  uint64_t bytes = 0;
  uint64_t rows = 0;
  for (const Stretch& stretch : pile) {
    for (const Column& column : stretch.batch->columns) bytes += column.DecodedByteSize();
    rows += stretch.batch->rows;
  }
  return bytes / std::max<uint64_t>(rows, 1) + 1;
}

void Arrange(const Pile& pile, std::span<const RowRef> order, uint64_t most_bytes,
             const Projection* output, const std::function<void(RowBatch)>& take,
             WarningLog* warnings) {
  Evaluator evaluator(warnings);
  for (size_t count = order.size(); !order.empty(); count = std::min(count, order.size())) {
    CheckCancelled();
    std::optional<RowBatch> batch;
    try {
      RowBatch rows = GatherRows(pile, order.first(count), output);
      batch = output != nullptr ? output->Compute(std::move(rows), evaluator) : std::move(rows);
    } catch (const BatchTooLarge&) {
      if (count == 1) throw;
    }
    // Sorting may bring the largest rows together.
    if (!batch || (count > 1 && batch->ByteSize() / 2 > most_bytes)) {
      count /= 2;
      continue;
    }
    order = order.subspan(count);
    if (batch->ByteSize() < most_bytes / 4) count *= 2;
    take(std::move(*batch));
  }
}

}  // namespace lakesift
