#pragma once

#include <optional>
#include <vector>

#include "format/parquet/chunk_pages.h"

// Finds the pages of a chunk outside any list by fetching only their headers, for a reader whose
// bodies are decoded somewhere else.
namespace lakesift::parquet {

struct ListedPage {
  ByteRange bytes{};  // Once the header has been read, exactly the page's.
  RowRange rows{};    // Empty for a dictionary.
  std::optional<PageHeader> header{};
};

struct PageList {
  // Where the dictionary is, if there is one; only its header can tell.
  std::optional<ListedPage> dictionary;
  std::vector<ListedPage> data;
};

// By the offset index of `chunk`, which reads no header; or else from header to header.
Resumable<> ListPages(ChunkPages& chunk, ByteRange bytes, uint64_t rows, PageList& list);

// Reads the headers that `pages` lack, and checks them against what is known of those pages.
Resumable<> ReadHeaders(std::vector<ListedPage*> pages);

}  // namespace lakesift::parquet
