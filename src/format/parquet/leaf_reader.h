#pragma once

#include "format/parquet/chunk_pages.h"
#include "format/parquet/parquet_file.h"

namespace lakesift::parquet {

// A leaf's values at some rows.
struct LeafData {
  Column column;  // One row for each value of the leaf's field: for each item, inside a list.
  EntryLevels levels;
};

// Reads one column chunk.
class LeafReader {
 public:
  // `file` and `context` must outlive this.
  LeafReader(const ParquetFile& file, size_t row_group, size_t leaf, const ReadContext& context);
  LeafReader(const LeafReader&) = delete;
  LeafReader& operator=(const LeafReader&) = delete;

  const Leaf& leaf() const { return traits_.leaf; }
  const ChunkMetadata& metadata() const { return metadata_; }
  ChunkPages& pages() { return pages_; }

  // These are as in ColumnReader.
  ColumnCost cost() const;
  Resumable<std::vector<Zone>> LoadZones();
  Resumable<> Load(const Selection& rows);
  void CountSkippedPages(const RowRanges& candidates) const;

  // Gives levels too if `keep_levels`, and always inside a list.
  LeafData Read(const Selection& rows, bool keep_levels, bool will_reread);

 private:
  const ParquetFile& file_;
  size_t leaf_index_;
  const ReadContext& context_;
  ChunkMetadata metadata_;
  ChunkTraits traits_;
  ChunkPages pages_;
  size_t rows_loaded_ = 0;
};

}  // namespace lakesift::parquet
