#include "read/segment_cursor.h"

#include <algorithm>
#include <iterator>

namespace lakesift {
namespace {

// Bounds the size of a pass's bitmap.
constexpr uint64_t kMostPassRows = uint64_t{4} << 20;
// Under a limit, passes start this small and then grow, so that little is read in vain.
constexpr uint64_t kFirstLimitedPassRows = 8192;

constexpr uint64_t kUsualBytes = uint64_t{32} << 20;
// Each column of a batch or a pass has a fixed cost, which would grow with their square if those
// did not.
constexpr uint64_t kBytesPerColumn = uint64_t{16} << 10;

// Each pass over a remote file takes its own round trips. And requests bridge the gaps between
// small pieces of many columns, which hold just what the other passes fetch.
uint64_t MostRemotePassBytes(size_t columns) {
  return std::max(4 * kUsualBytes, columns * (uint64_t{2} << 20));
}

}  // namespace

uint64_t ReadLimits::Needed(const ColumnCost& cost, size_t columns, bool is_remote) {
  const uint64_t for_a_pass =
      is_remote ? 4 * std::min(cost.stored, MostRemotePassBytes(columns)) : 0;
  const uint64_t for_a_batch = 8 * std::min(kBytesPerColumn * columns, 4 * cost.decoded);
  return std::max(std::max(cost.resident / 2 * 3, for_a_pass) + kUsualBytes, for_a_batch);
}

ReadLimits ReadLimits::Within(uint64_t memory, size_t batch_rows, size_t columns, bool is_remote) {
  constexpr size_t kDefaultBatchRows = 65'536;
  const uint64_t eighth = std::max<uint64_t>(memory / 8, 1);
  const uint64_t usual = std::min(eighth, std::max(kUsualBytes, kBytesPerColumn * columns));
  return {.batch_rows = batch_rows > 0 ? batch_rows : kDefaultBatchRows,
          .batch_bytes = batch_rows > 0 ? eighth : usual,
          .pass_bytes = is_remote ? std::min(2 * eighth, MostRemotePassBytes(columns)) : usual,
          .resident_bytes = 6 * eighth};
}

uint64_t PassRows(SegmentColumns& columns, std::span<const size_t> slots,
                  std::span<const size_t> reread, const ReadLimits& limits) {
  const uint64_t bytes = columns.CostOf(slots).stored + columns.CostOf(reread).decoded;
  // Passes of equal size leave no small one at the end.
  const uint64_t passes = std::max<uint64_t>(1, CeilDiv(bytes, limits.pass_bytes));
  return std::clamp<uint64_t>(CeilDiv(columns.rows(), passes), 1, kMostPassRows);
}

SegmentCursor::SegmentCursor(SegmentColumns& columns, SegmentFilter& filter, CursorRequest request)
    : columns_(columns), filter_(filter), request_(std::move(request)) {
  if (filter.empty()) request_.candidates = request_.candidates.Prefix(request_.row_limit);
  if (request_.candidates.empty()) return;
  const std::vector<size_t> output = DistinctSlots({request_.slots.begin(), request_.slots.end()});
  const std::vector<size_t> tested = DistinctSlots(columns.WithLenders(filter.Slots()));
  std::vector<size_t> all;
  std::set_union(output.begin(), output.end(), tested.begin(), tested.end(),
                 std::back_inserter(all));
  take_turns_ = columns.CostOf(all).resident > request_.limits.resident_bytes;
  if (!take_turns_)
    std::set_intersection(output.begin(), output.end(), tested.begin(), tested.end(),
                          std::back_inserter(reread_));

  // Each batch then reads its pages again, so it gets the room that they no longer take.
  if (take_turns_ && request_.limits.resident_bytes < UINT64_MAX)
    request_.limits.batch_bytes = request_.limits.resident_bytes / 3;
  // The payload is worth a bet where it at most doubles the bytes, where an index has already
  // come close to the rows, or where nearly all of it will be needed.
  const bool is_narrow = request_.candidates.Count() < columns.rows() / 4;
  if (columns.is_remote() && !take_turns_ && !filter.empty() &&
      (is_narrow || request_.expects_matches_throughout ||
       columns.CostOf(all).stored <= 2 * columns.CostOf(tested).stored))
    loaded_early_ = all;

  // A guess until a batch has been seen; even a well-encoded value takes up some bytes.
  SizeBatches(columns.CostOf(output).decoded / columns.rows() + 8 * output.size());
  pass_rows_ = PassRows(columns, all, reread_, request_.limits);
  if (pass_rows_ > batch_rows_) pass_rows_ = RoundUp(pass_rows_, batch_rows_);
  const bool limit_is_near = !filter.empty() && request_.row_limit < pass_rows_;
  next_pass_rows_ =
      limit_is_near ? std::max(kFirstLimitedPassRows, request_.row_limit) : pass_rows_;
}

void SegmentCursor::SizeBatches(uint64_t bytes_per_row) {
  batch_rows_ =
      std::clamp<uint64_t>(request_.limits.batch_bytes / std::max<uint64_t>(bytes_per_row, 1), 1,
                           request_.limits.batch_rows);
}

Resumable<bool> SegmentCursor::StartPass() {
  position_ = pass_.window().end;
  take_turns_ ? columns_.ReleaseAll() : columns_.Release(position_);
  const std::span<const RowRange> ahead =
      request_.candidates.Overlapping({position_, columns_.rows()});
  if (ahead.empty()) co_return false;
  position_ = std::max(position_, ahead.front().begin);
  const uint64_t end =
      std::min(ahead.back().end, position_ + std::min(next_pass_rows_, pass_rows_));
  next_pass_rows_ = std::min(4 * next_pass_rows_, pass_rows_);

  pass_ = Selection({position_, end}, request_.candidates);
  if (request_.on_pass) request_.on_pass(pass_);
  if (!loaded_early_.empty()) co_await columns_.Load(loaded_early_, pass_);
  co_await filter_.Apply(pass_, reread_);
  if (request_.on_filtered) request_.on_filtered(pass_);
  if (pass_.count() > request_.row_limit) pass_ = pass_.Next(position_, request_.row_limit);
  if (take_turns_) {
    columns_.ReleaseAll();
  } else if (!pass_.empty()) {
    co_await columns_.Load(request_.slots, pass_);
  }
  co_return true;
}

Resumable<std::optional<RowBatch>> SegmentCursor::Next() {
  if (request_.row_limit == 0) co_return std::nullopt;
  while (pass_.Extent({position_, pass_.window().end}).empty()) {
    CheckCancelled();
    if (!co_await StartPass()) co_return std::nullopt;
  }
  RowBatch batch;
  if (take_turns_) {
    batch = co_await ReadInTurns();
  } else {
    batch = ReadTogether();
  }
  request_.row_limit -= batch.rows;
  // The fixed sizes of a small batch's buffers say little about its rows.
  if (batch.rows >= batch_rows_ / 2) SizeBatches(batch.ByteSize() / batch.rows);
  co_return batch;
}

Column SegmentCursor::Finish(size_t index, Column values) const {
  // Long dictionary entries make a batch far larger than its pages let on.
  if (values.length > 1 && values.DecodedByteSize() / 2 > request_.limits.batch_bytes) {
    throw BatchTooLarge(ErrorKind::kOutOfMemory, "the rows do not fit one batch");
  }
  return request_.finish(index, std::move(values));
}

RowBatch SegmentCursor::ReadTogether() {
  RowBatch batch;
  const Selection rows = ReadFitting(pass_, position_, batch_rows_, [&](const Selection& part) {
    const auto finish = [this](size_t index, Column values) {
      return Finish(index, std::move(values));
    };
    batch = {part.count(), columns_.Read(request_.slots, part, finish)};
    if (request_.complete) batch = request_.complete(std::move(batch));
  });
  position_ = rows.window().end;
  columns_.Release(position_);
  return batch;
}

// As many as fit, since each turn is a round trip.
std::span<const size_t> SegmentCursor::NextTurn(std::span<const size_t> slots) {
  uint64_t bytes = columns_.CostOf(slots.first(1)).resident;
  size_t count = 1;
  while (count < slots.size() && (bytes += columns_.CostOf(slots.subspan(count, 1)).resident) <=
                                     request_.limits.resident_bytes / 2)
    ++count;
  return slots.first(count);
}

Resumable<RowBatch> SegmentCursor::ReadInTurns() {
  RowBatch batch;
  Selection rows = pass_.Next(position_, batch_rows_);
  for (size_t first = 0; first < request_.slots.size();) {
    const std::span<const size_t> turn = NextTurn(request_.slots.subspan(first));
    co_await columns_.Load(turn, rows);
    size_t count = rows.count();
    rows = ReadFitting(rows, position_, count, [&](const Selection& part) {
      const auto finish = [&](size_t index, Column values) {
        return Finish(first + index, std::move(values));
      };
      std::ranges::move(columns_.Read(turn, part, finish), std::back_inserter(batch.columns));
    });
    for (const size_t slot : turn) columns_[slot].ReleaseAll();
    first += turn.size();
  }
  batch.Truncate(rows.count());
  if (request_.complete) batch = request_.complete(std::move(batch));
  position_ = rows.window().end;
  co_return batch;
}

}  // namespace lakesift
