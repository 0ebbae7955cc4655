#pragma once

#include "read/drive.h"
#include "read/segment_filter.h"
#include "table/read_mapping.h"

// Going through a file of any format in order, for code that must itself decide what to read next.

namespace lakesift {

// A segment or a block. Rows count from its start. Use from one thread at a time.
class Chunk {
 public:
  Chunk(std::shared_ptr<const ReadMapping> mapping, size_t segment, std::unique_ptr<Block> block,
        const ReadContext& context);

  // In the file.
  RowRange rows() const { return rows_; }
  Bounds BoundsOf(size_t slot) const {
    return block_ ? Bounds() : mapping_->BoundsOf(segment_, slot);
  }
  // Opens it, the first time.
  SegmentColumns& columns();
  // Fetches and decodes. The slots must not repeat.
  std::vector<Column> Read(std::span<const size_t> slots, const Selection& rows);

  // Runs `work`, and names the file and the segment in its errors.
  template <typename Work>
  auto Here(const Work& work) const {
    return WithPlace([&] { return Place(); }, work);
  }

  // Runs a reader's work. The file is open only meanwhile, since a merge may have thousands.
  template <typename T>
  T Finish(Resumable<T> work) {
    return Here([&] {
      std::shared_ptr<const InputFile> input;
      while (Fetch* fetch = work.Advance()) {
        if (!input) input = mapping_->file().connect();
        fetch->Supply(ReadCoalesced(*input, fetch->ranges(), context_.counters));
      }
      return work.Take();
    });
  }

 private:
  std::string Place() const;

  std::shared_ptr<const ReadMapping> mapping_;
  size_t segment_;
  std::unique_ptr<Block> block_;
  const ReadContext& context_;
  RowRange rows_;
  WarningLog warnings_;  // Of declared casts, which are made elsewhere.
  std::unique_ptr<SegmentReader> reader_;
  std::optional<SegmentColumns> columns_;
};

// Use from one thread at a time.
class ChunkWalk {
 public:
  // `context` must outlive this and its chunks.
  ChunkWalk(std::shared_ptr<const ReadMapping> mapping, const ReadContext& context)
      : mapping_(std::move(mapping)), context_(context) {}

  // One with at least a row, or null at the end.
  std::unique_ptr<Chunk> Next();

 private:
  void OpenBlocks();

  std::shared_ptr<const ReadMapping> mapping_;
  const ReadContext& context_;
  size_t segment_ = 0;
  std::unique_ptr<BlockStream> blocks_;
};

}  // namespace lakesift
