#pragma once

#include <deque>

#include "source/paimon/file_mapping.h"
#include "source/paimon/merge/keys.h"
#include "source/paimon/merge/merge_plan.h"
#include "table/chunk_walk.h"

namespace lakesift::paimon {

// Records that follow each other in one chunk of one file.
struct Piece {
  size_t size() const { return keys.size(); }

  std::shared_ptr<Chunk> chunk;
  Selection rows;               // Of the chunk: one for each record.
  std::vector<Column> columns;  // By slot. Only the early ones are there.
  Keys keys;
  Bytes kinds;
  Bitmap may_be_row;  // Marks the records that are no retraction, and pass the value filter.
  size_t merged = 0;  // How many records earlier rounds have dealt with.
};

// What the runs of one merge share.
struct MergeContext {
  const Section& part;
  MergePlan plan;
  const DataFileOpener& open;
  const ReadContext& context;
  ReadLimits limits;
  std::atomic<size_t> files_opened = 0;
};

// Reads the early columns of one sorted run, a piece at a time. Use from one thread at a time.
class RunReader {
 public:
  // Both must outlive this.
  RunReader(const SortedRun& files, MergeContext& merge);

  // Drops the pieces that are merged, and reads ahead. Afterwards only a run that has ended has
  // none.
  void TopUp();
  std::deque<Piece>& pieces() { return pieces_; }
  bool has_ended() const { return has_ended_; }
  // About how many of its files' rows have been passed.
  uint64_t rows_passed() const { return rows_passed_; }

  // The late columns of the records of `piece` that `chosen` marks. Requires the order of the
  // pieces.
  std::vector<Column> ReadLate(const Piece& piece, const Bitmap& chosen);

 private:
  // A filter, as far as the metadata of one chunk leaves it open.
  struct ChunkFilter {
    RowRanges candidates;
    std::optional<SegmentFilter> open;
  };

  bool NextFile();
  bool NextChunk();
  void Prepare(const Filter& filter, bool is_of_keys, ChunkFilter& prepared);
  void ReadPiece();
  void Release(Chunk& chunk, uint64_t end) const;

  const SortedRun& files_;
  MergeContext& merge_;
  const MergePlan& plan_;
  ReadContext context_;
  size_t next_file_ = 0;
  std::shared_ptr<const ReadMapping> mapping_;
  std::optional<ChunkWalk> walk_;
  std::shared_ptr<Chunk> chunk_;
  ChunkFilter by_key_;
  ChunkFilter by_value_;
  uint64_t row_ = 0;  // In the chunk.
  uint64_t piece_rows_ = 0;
  bool is_short_of_memory_ = false;
  std::deque<Piece> pieces_;
  std::optional<std::string> last_key_;
  uint64_t rows_passed_ = 0;
  bool has_ended_ = false;
};

}  // namespace lakesift::paimon
