#include "source/paimon/merge/run_reader.h"

#include <algorithm>

#include "column/gather.h"
#include "expr/prune/predict.h"
#include "source/paimon/file_mapping.h"
#include "source/paimon/pruning.h"

namespace lakesift::paimon {
namespace {

constexpr uint64_t kLeastPieceRows = 16;
constexpr uint64_t kMostLocalPieceRows = uint64_t{64} << 10;
// Each piece takes its own round trips.
constexpr uint64_t kMostRemotePieceRows = uint64_t{1} << 20;
constexpr uint64_t kBookkeepingPerRecord = 48;
constexpr uint64_t kLeastSearchBytes = uint64_t{16} << 10;

}  // namespace

RunReader::RunReader(const SortedRun& files, MergeContext& merge)
    : files_(files), merge_(merge), plan_(merge.plan), context_(merge.context) {
  context_.search_bytes = std::max(
      context_.search_bytes / (plan_.runs.size() * plan_.columns.size()), kLeastSearchBytes);
  context_.handover = std::make_shared<Handover>();
}

void RunReader::TopUp() {
  while (!pieces_.empty() && pieces_.front().merged == pieces_.front().size()) pieces_.pop_front();
  // A run that is about to end its piece would cut the next round short.
  while (!has_ended_ &&
         (pieces_.empty() || (pieces_.size() == 1 && pieces_[0].merged > pieces_[0].size() / 2))) {
    CheckCancelled();
    if (chunk_ && !by_key_.candidates.Overlapping({row_, UINT64_MAX}).empty()) {
      ReadPiece();
    } else {
      has_ended_ = !NextChunk() && !NextFile();
    }
  }
}

bool RunReader::NextFile() {
  Counters& counters = context_.counters;
  const Pruner pruner({plan_.key_filter, plan_.TableColumns()});
  while (next_file_ < files_.size()) {
    const DataFile& file = files_[next_file_++];
    if (plan_.pruning.statistics && !pruner.ByStatistics(merge_.part, file, true)) {
      counters.Add(&Metrics::files_skipped_by_statistics);
      rows_passed_ += file.rows;
      continue;
    }
    // The scan has counted the merge as one file.
    if (merge_.files_opened++ > 0) counters.Add(&Metrics::files_read);
    mapping_ = std::make_shared<const ReadMapping>(merge_.open(file, counters), plan_.columns);
    walk_.emplace(mapping_, context_);
    return true;
  }
  return false;
}

bool RunReader::NextChunk() {
  by_key_.open.reset();
  by_value_.open.reset();
  chunk_ = walk_ ? walk_->Next() : nullptr;
  if (!chunk_) return false;
  row_ = 0;
  rows_passed_ += chunk_->rows().size();
  Prepare(plan_.key_filter, true, by_key_);
  if (by_key_.candidates.empty()) return true;
  Prepare(plan_.value_filter, false, by_value_);

  const ReadLimits& limits = merge_.limits;
  const bool is_remote = context_.round_trip_bytes > 0;
  ColumnCost cost = chunk_->Here([&] {
    return chunk_->columns().CostOf(plan_.early_slots) +=
           chunk_->columns().CostOf(plan_.late_slots);
  });
  const uint64_t bytes_per_row =
      cost.decoded / chunk_->rows().size() + 8 * plan_.columns.size() + kBookkeepingPerRecord;
  piece_rows_ = std::clamp(
      (is_remote ? limits.pass_bytes : limits.batch_bytes) / plan_.runs.size() / bytes_per_row,
      kLeastPieceRows, is_remote ? kMostRemotePieceRows : kMostLocalPieceRows);
  is_short_of_memory_ = cost.resident > limits.resident_bytes / plan_.runs.size();
  return true;
}

void RunReader::Prepare(const Filter& filter, bool is_of_keys, ChunkFilter& prepared) {
  Counters& counters = context_.counters;
  prepared.candidates = {};
  std::vector<OpenConjunct> open;
  for (const Conjunct& conjunct : filter) {
    const Verdict verdict =
        plan_.pruning.statistics
            ? Judge(*conjunct.predicate, [&](size_t slot) { return chunk_->BoundsOf(slot); })
            : Verdict();
    if (!verdict.some_may_pass)
      return counters.Add(&Metrics::row_groups_skipped_by_statistics, is_of_keys ? 1 : 0);
    if (verdict.some_may_fail) open.push_back({conjunct.predicate});
  }
  // A chunk that the value filter rules out is still read for its keys.
  Counters uncounted;
  const bool is_counted = is_of_keys && mapping_->file().reader;
  prepared.candidates =
      chunk_->Finish(prepared.open.emplace(std::move(open), chunk_->columns())
                         .Prune(plan_.pruning, is_counted ? counters : uncounted));
}

void RunReader::ReadPiece() {
  const std::span<const RowRange> ahead = by_key_.candidates.Overlapping({row_, UINT64_MAX});
  const uint64_t begin = std::max(row_, ahead.front().begin);
  row_ = std::min(begin + piece_rows_, ahead.back().end);
  Selection rows({begin, row_}, by_key_.candidates);
  const DeletedRows& deleted = static_cast<const FileMapping&>(*mapping_->file().view).deleted();
  if (deleted.CountIn(chunk_->rows()) > 0)
    rows.Refine(rows.Slice(rows.window()), deleted.Survivors(rows, chunk_->rows().begin));
  chunk_->Finish(by_key_.open->Apply(rows, plan_.early_slots));
  if (rows.empty()) return Release(*chunk_, pieces_.empty() ? row_ : 0);

  Bitmap may_be_row(rows.count(), plan_.value_filter.empty());
  if (!plan_.value_filter.empty() && !by_value_.candidates.Overlapping(rows.window()).empty()) {
    Bitmap candidates = Selection(rows.window(), by_value_.candidates).ToMask();
    Selection passing(begin, std::move(candidates &= rows.ToMask()));
    chunk_->Finish(by_value_.open->Apply(passing, plan_.late_slots));
    may_be_row = rows.all() ? passing.ToMask() : passing.ToMask().Gather(rows.mask());
  }

  std::vector<Column> early = chunk_->Read(plan_.early_slots, rows);
  std::vector<Column> columns(plan_.columns.size());
  for (size_t i = 0; i < early.size(); ++i) {
    const size_t slot = plan_.early_slots[i];
    columns[slot] = slot <= plan_.sequence_slot() ? Decoded(early[i]) : std::move(early[i]);
  }
  chunk_->Here([&] {
    Keys keys({columns.data(), plan_.key_count});
    if (!keys.Ascend() || (last_key_ && keys[0] <= *last_key_))
      FailBadData("its keys are not in ascending order, each once, so it cannot be merged");
    last_key_ = keys[keys.size() - 1];
    Bytes kinds = KindsOf(columns[plan_.kind_slot()]);
    may_be_row &= MarkAdditions(kinds, keys.size());
    pieces_.push_back({chunk_, std::move(rows), std::move(columns), std::move(keys),
                       std::move(kinds), std::move(may_be_row)});
  });
  if (plan_.late_slots.empty() || is_short_of_memory_) Release(*chunk_, row_);
}

std::vector<Column> RunReader::ReadLate(const Piece& piece, const Bitmap& chosen) {
  Selection rows = piece.rows.Slice(piece.rows.window());
  rows.Refine(piece.rows, chosen);
  std::vector<Column> columns;
  if (!rows.empty())
    columns = piece.chunk->Read(plan_.late_slots, rows.Slice(rows.Extent(rows.window())));
  for (size_t i = columns.size(); i < plan_.late_slots.size(); ++i)
    columns.push_back(NullColumn(plan_.columns[plan_.late_slots[i]].field.type, 0));
  Release(*piece.chunk, piece.rows.Next(0, piece.merged).window().end);
  return columns;
}

void RunReader::Release(Chunk& chunk, uint64_t end) const {
  is_short_of_memory_ ? chunk.columns().ReleaseAll() : chunk.columns().Release(end);
}

}  // namespace lakesift::paimon
