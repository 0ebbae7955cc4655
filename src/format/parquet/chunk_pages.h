#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "format/parquet/data_page.h"
#include "format/parquet/dictionary_page.h"

namespace lakesift::parquet {

// The pages of one column chunk: where they are, and those that are in memory. They are found
// through the offset index, or else by stepping from header to header.
class ChunkPages {
 public:
  struct Page {
    ByteRange bytes;
    RowRange rows;  // Those that start in it.
    // Whether it begins with the end of the row before them. Only unindexed version 1 pages can.
    bool continues_row = false;
    uint64_t wanted_end = 0;  // Rows from here on are not expected to be read.
    std::optional<StoredPage> stored{};
    std::unique_ptr<DataPage> opened{};
    bool was_read = false;

    // The rows that it holds any part of.
    RowRange touched() const { return {rows.begin - (continues_row ? 1 : 0), rows.end}; }
  };

  // `metadata`, `traits` and `context` must outlive this.
  ChunkPages(const ChunkMetadata& metadata, uint64_t rows, const ChunkTraits& traits,
             const ReadContext& context);

  // Fetches the offset index, if there is one and no page has been found without it.
  Resumable<> LoadOffsetIndex();
  bool is_indexed() const { return is_indexed_; }

  Resumable<> LoadDictionary();
  // Makes sure that the pages of `rows`, and the dictionary if they use it, are in memory.
  Resumable<> Load(const Selection& rows);

  // Every range that Load could ask for, given what is known now.
  std::vector<ByteRange> RangesFor(const Selection& rows);

  // The pages found so far.
  std::span<const Page> pages() const { return pages_; }
  // Those that hold any part of `rows`.
  std::span<Page> PagesOf(RowRange rows);

  // Requires a loaded page.
  DataPage& Open(Page& page);
  // Null unless it is in memory.
  DictionaryPage* dictionary() { return dictionary_ ? &*dictionary_ : nullptr; }

  // As in ColumnReader.
  void Release(uint64_t end, const Selection& still_wanted);
  void ReleaseAll();

 private:
  Resumable<> FetchPages(std::vector<Page*> pages, bool with_dictionary);
  Resumable<> Search(const Selection& rows);
  ByteRange NextSearchRange(uint64_t row_end) const;
  uint64_t AddPages(const Bytes& bytes, const Selection& rows);
  void AddDataPage(ByteRange bytes, StoredPage stored, const Selection& rows);
  bool HasFoundPagesUpTo(uint64_t row_end) const;
  bool NoteWanted(Page& page, const Selection& rows);
  void SetDictionary(const Bytes& bytes);

  const ChunkMetadata& metadata_;
  const uint64_t rows_;
  const ChunkTraits& traits_;
  const ReadContext& context_;

  std::vector<Page> pages_;
  bool tried_index_ = false;
  bool is_indexed_ = false;
  size_t first_held_ = SIZE_MAX;  // No page before this one is in memory.

  // How far the search through headers has come.
  uint64_t search_offset_;
  Bytes unsearched_;              // What has been fetched from there on: the start of a page.
  uint64_t next_page_bytes_ = 0;  // That page has at least so many.
  uint64_t rows_found_ = 0;
  uint64_t entries_found_ = 0;

  ByteRange dictionary_bytes_;
  std::optional<DictionaryPage> dictionary_;
};

}  // namespace lakesift::parquet
