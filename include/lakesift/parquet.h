#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lakesift/batch.h"
#include "lakesift/byte_range.h"
#include "lakesift/options.h"

namespace lakesift {
struct HybridPlan;
struct HybridRead;
}  // namespace lakesift

namespace lakesift::parquet {

// A bit for each row of some row groups, in Arrow's order.
struct RowMask {
  uint64_t rows = 0;
  std::vector<uint8_t> bits{};

  bool operator[](uint64_t row) const { return ((bits[row / 8] >> (row % 8)) & 1) != 0; }
};

struct HybridOptions {
  std::vector<std::string> columns{};  // As in ScanOptions, but none is virtual.
  // If known. Without it, a bloom filter whose length the footer omits may go unused.
  std::optional<uint64_t> file_size{};
  size_t threads = 0;  // 0 is every usable core.
  StringLayout strings = StringLayout::kAsStored;
  OpenOptions open{};
  ProgressCallback on_progress{};
};

struct ChunkOptions {
  // Whether to skip pages by the page index, which must then have been set up if there is one.
  bool page_pruning = true;
  // Soft limits in bytes, 0 for none: on each batch, and on working memory.
  uint64_t chunk_limit = 0;
  uint64_t pass_limit = 0;
};

// A scan of one Parquet file in which the caller does all the I/O. Each step that needs bytes has a
// partner that lists their ranges; it takes one buffer for each of those, in order, and copies
// them. Use from one thread at a time. A stream is not affected by later calls.
class HybridScan {
 public:
  using Groups = std::vector<size_t>;  // Numbers of row groups, from 0, each at most once.
  using Buffer = std::span<const uint8_t>;
  using Buffers = std::span<const Buffer>;

  struct Filtered {
    Rows keys;  // The filter's columns, in the file's order, at the rows that pass.
    RowMask mask;
  };

  // How long a tail of the file holds the footer, from its last 8 or more bytes.
  static uint64_t FooterSize(Buffer tail);

  // `footer` is any tail of the file that holds the whole footer.
  explicit HybridScan(Buffer footer, const HybridOptions& options = {});

  // The file's.
  const Schema& schema() const;

  // Replaces the filter, or by default clears it. With none, nothing is pruned.
  void SetFilter(Where where = {}, Params params = {});

  // Nothing if the file has no page index.
  std::optional<ByteRange> PageIndexRange() const;
  void SetupPageIndex(Buffer buffer);  // Takes the bytes of that range.

  Groups AllRowGroups() const;
  uint64_t TotalRows(const Groups& groups) const;
  // Cuts `groups` into runs that each take at most `pass_limit` bytes to read, or are one group.
  std::vector<Groups> RowGroupPasses(const Groups& groups, uint64_t pass_limit) const;

  // Each gives the groups that may still hold a match.
  Groups PruneWithStatistics(const Groups& groups) const;
  std::vector<ByteRange> BloomFilterRanges(const Groups& groups) const;
  Groups PruneWithBloomFilters(Buffers buffers, const Groups& groups) const;
  std::vector<ByteRange> DictionaryRanges(const Groups& groups) const;
  Groups PruneWithDictionaries(Buffers buffers, const Groups& groups) const;

  std::vector<ByteRange> FilterColumnRanges(const Groups& groups) const;
  Filtered MaterializeFilterColumns(const Groups& groups, Buffers buffers,
                                    bool page_pruning = true);
  // Discards a mask that was not taken.
  BatchStream FilterChunks(const Groups& groups, Buffers buffers, const ChunkOptions& options = {});
  // The mask of the last FilterChunks, once, after its stream has been drained.
  RowMask TakeRowMask();

  // The payload is the projection without the filter's columns. Reading it takes the buffers of
  // either of these: whole chunks, or only the pages that a mask needs.
  std::vector<ByteRange> PayloadColumnRanges(const Groups& groups) const;
  std::vector<ByteRange> PayloadColumnRanges(const Groups& groups, const RowMask& mask) const;
  Rows MaterializePayloadColumns(const Groups& groups, Buffers buffers, const RowMask& mask,
                                 bool page_pruning = true) const;
  BatchStream PayloadChunks(const Groups& groups, Buffers buffers, const RowMask& mask,
                            const ChunkOptions& options = {}) const;

  // The projection at the rows that pass, in one step. It uses the page index if that is set up.
  std::vector<ByteRange> AllColumnRanges(const Groups& groups) const;
  Rows MaterializeAllColumns(const Groups& groups, Buffers buffers) const;
  BatchStream AllChunks(const Groups& groups, Buffers buffers,
                        const ChunkOptions& options = {}) const;

 protected:
  const HybridPlan& plan() const { return *plan_; }
  const Groups& Checked(const Groups& groups) const;
  HybridRead Begin(const Groups& groups, const ChunkOptions& options) const;

 private:
  struct PendingMask;

  HybridRead FilterRead(const Groups& groups, Buffers buffers, const ChunkOptions& options);
  HybridRead PayloadRead(const Groups& groups, Buffers buffers, const RowMask& mask,
                         const ChunkOptions& options) const;
  HybridRead WholeRead(const Groups& groups, Buffers buffers, ChunkOptions options) const;

  std::shared_ptr<const HybridPlan> plan_;
  std::shared_ptr<PendingMask> pending_mask_;
};

}  // namespace lakesift::parquet
