#include "format/parquet/page_list.h"

#include <algorithm>

#include "base/fail.h"

namespace lakesift::parquet {
namespace {

// Holds any header but one with long statistics.
constexpr uint64_t kUsualHeaderBytes = 256;

void SetHeader(ListedPage& page, const PageHeader& header) {
  if (header.total_size() > page.bytes.length) {
    FailBadData("a page claims {} bytes, but only {} are there", header.total_size(),
                page.bytes.length);
  }
  if (!page.rows.empty() && !header.is_data()) FailBadData("a data page is expected here");
  if (!page.rows.empty() && header.values != page.rows.size()) {
    FailBadData("the page has {} rows, but the offset index says {}", header.values,
                page.rows.size());
  }
  page.bytes.length = header.total_size();
  page.header = header;
}

// Leaves the page without a header if more of its bytes might hold one.
void TryHeader(ListedPage& page, const Bytes& start) {
  std::optional<PageHeader> header;
  try {
    header = ParsePageHeader(start.span());
  } catch (const Error&) {
    if (start.size() == page.bytes.length) throw;
  }
  if (header) SetHeader(page, *header);
}

}  // namespace

Resumable<> ReadHeaders(std::vector<ListedPage*> pages) {
  for (uint64_t size = kUsualHeaderBytes;; size *= 16) {
    std::erase_if(pages, [](const ListedPage* page) { return page->header.has_value(); });
    if (pages.empty()) co_return;
    std::vector<ByteRange> ranges;
    for (const ListedPage* page : pages)
      ranges.push_back({page->bytes.offset, std::min(size, page->bytes.length)});
    const std::vector<Bytes> starts = co_await Fetch(std::move(ranges));
    for (size_t i = 0; i < pages.size(); ++i) {
      WithPlace([&] { return fmt::format("page at byte {}", pages[i]->bytes.offset); },
                [&] { TryHeader(*pages[i], starts[i]); });
    }
  }
}

Resumable<> ListPages(ChunkPages& chunk, ByteRange bytes, uint64_t rows, PageList& list) {
  co_await chunk.LoadOffsetIndex();
  if (chunk.is_indexed()) {
    for (const ChunkPages::Page& page : chunk.pages()) list.data.push_back({page.bytes, page.rows});
    if (const uint64_t before = list.data[0].bytes.offset - bytes.offset; before > 0)
      list.dictionary = ListedPage{{bytes.offset, before}};
    co_return;
  }
  for (uint64_t offset = bytes.offset, found = 0; found < rows;) {
    if (offset == bytes.end()) FailBadData("the pages end after {} of {} rows", found, rows);
    ListedPage page{{offset, bytes.end() - offset}};
    co_await ReadHeaders(std::vector(1, &page));
    offset = page.bytes.end();
    const PageHeader& header = page.header.value();
    if (header.type == PageType::kDictionary) {
      if (!list.data.empty()) FailBadData("a dictionary page follows data pages");
      if (!list.dictionary) list.dictionary = page;
    } else if (header.is_data() && header.values > 0) {
      if (header.values > rows - found)
        FailBadData("the pages hold more than the row group's {} rows", rows);
      page.rows = {found, found + header.values};
      found = page.rows.end;
      list.data.push_back(page);
    }
  }
}

}  // namespace lakesift::parquet
