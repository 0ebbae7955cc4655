#pragma once

#include <map>
#include <memory>
#include <optional>

#include "column/packed_rows.h"
#include "read/cached/file_cache.h"
#include "read/forward/forward_file.h"

namespace lakesift {

// The entries of a file that is read forward, as one stream and its blocks see them. A block is
// kept only if all of its records are sound, so a hit never has a fault to report. Thread-safe.
class BlockCache {
 public:
  struct Values {
    PackedRows rows;                     // They count from the start of the block.
    std::optional<std::string> new_key;  // As in ConvertRequest.
  };
  using Columns = std::map<FieldPath, std::shared_ptr<const Values>>;

  // `cache`, `schema` and what the request points to must outlive this.
  BlockCache(const FileCache& cache, const Schema& schema, const BlockRequest& request);

  // All that the stream will be asked for.
  std::span<const FieldPath> paths() const { return paths_; }
  // Whether any of them will be converted there.
  bool IsWanted(RowRange rows) const {
    return wanted_ == nullptr || !wanted_->Overlapping(rows).empty();
  }

  // Of the sound block that starts there; 0 at the end of the file.
  std::optional<uint64_t> RowsOfBlockAt(uint64_t row) const;
  void NoteEnd(uint64_t row) const { Note(row, {}); }
  // For a block that is only passed over.
  void NoteBlock(RowRange rows) const;

  // Those of `paths` that the cache has for a block.
  Columns Find(RowRange rows, std::span<const FieldPath> paths) const;
  // The same, after adding the others if the cache admits them. `rows` are the last of `stored`.
  // Nothing unless it then has them all.
  std::optional<Columns> FindOrFill(const Block& stored, RowRange rows,
                                    std::span<const FieldPath> paths) const;
  void Count(uint64_t hits, uint64_t misses) const {
    cache_.memory->Count(hits, misses, counters_);
  }

  // As Block::Convert. Requires `columns` to have every path.
  std::vector<Column> Read(const Columns& columns, const ConvertRequest& request) const;

 private:
  struct Link {
    enum class State : uint8_t { kUnchecked, kSound, kFaulty };

    uint64_t rows = 0;
    State state = State::kSound;
  };

  std::shared_ptr<const Link> LinkOf(RowRange rows) const;
  void Note(uint64_t row, Link link) const;
  bool Fill(const Block& stored, RowRange rows, std::span<const FieldPath> missing,
            const MemoryCache::Admission& admission, Columns& columns) const;

  const FileCache& cache_;
  const Schema& schema_;
  std::vector<FieldPath> paths_;
  const RowRanges* wanted_;
  Counters& counters_;
  CacheVisit visit_;
  size_t block_bytes_;
};

}  // namespace lakesift
