#include "format/parquet/chunk_pages.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/fail.h"
#include "format/parquet/page_index.h"

namespace lakesift::parquet {
namespace {

constexpr uint64_t kLeastSearchBytes = uint64_t{64} << 10;

std::string PageAt(uint64_t offset) { return fmt::format("page at byte {}", offset); }

}  // namespace

ChunkPages::ChunkPages(const ChunkMetadata& metadata, uint64_t rows, const ChunkTraits& traits,
                       const ReadContext& context)
    : metadata_(metadata),
      rows_(rows),
      traits_(traits),
      context_(context),
      search_offset_(metadata.pages.offset),
      dictionary_bytes_(metadata.dictionary) {
  if (metadata.pages.length == 0 && rows > 0)
    FailBadData("the footer places this column's data outside the file");
}

Resumable<> ChunkPages::LoadOffsetIndex() {
  if (std::exchange(tried_index_, true) || !context_.use_page_index ||
      metadata_.offset_index.length == 0)
    co_return;
  const std::vector<Bytes> index = co_await Fetch(metadata_.offset_index);
  for (const PageLocation& page : ParseOffsetIndex(index[0], metadata_, rows_))
    pages_.push_back({page.bytes, page.rows});
  is_indexed_ = !pages_.empty();
  // Whatever comes before the first data page can only be the dictionary.
  if (is_indexed_)
    dictionary_bytes_ = {metadata_.pages.offset, pages_[0].bytes.offset - metadata_.pages.offset};
}

Resumable<> ChunkPages::LoadDictionary() { return FetchPages({}, true); }

Resumable<> ChunkPages::Load(const Selection& rows) {
  if (rows.empty()) co_return;
  // Reading the whole chunk has no use for an index, unless it is too large to read at once.
  const bool wants_index = rows.count() < rows_ || metadata_.pages.length > context_.search_bytes;
  if (wants_index && !tried_index_ && metadata_.offset_index.length > 0) {
    co_await LoadOffsetIndex();
  } else if (context_.round_trip_bytes > 0) {
    // Other columns' indexes are often at hand. Their pages should share a round trip with these.
    Fetch round = Fetch::Round();
    co_await round;
  }
  tried_index_ = true;

  std::vector<Page*> missing;
  for (Page& page : PagesOf(rows.window())) {
    if (NoteWanted(page, rows) && !page.stored) missing.push_back(&page);
  }
  // Writers give up on the dictionary once and for all, so its pages come first.
  const bool likely_coded = !missing.empty() && (!metadata_.data_pages ||
                                                 static_cast<uint64_t>(missing[0] - pages_.data()) <
                                                     metadata_.dictionary_coded_pages);
  co_await FetchPages(std::move(missing), likely_coded);
  if (!is_indexed_) co_await Search(rows);

  bool coded = false;
  for (const Page& page : PagesOf(rows.window()))
    coded |= page.stored && UsesDictionary(page.stored->header.encoding);
  if (coded) co_await LoadDictionary();
}

std::vector<ByteRange> ChunkPages::RangesFor(const Selection& rows) {
  std::vector<ByteRange> ranges;
  if (rows.empty()) return ranges;
  // All rows are read without the index, in one piece.
  if (!is_indexed_ || rows.count() == rows_) return {metadata_.pages};
  if (dictionary_bytes_.length > 0) ranges.push_back(dictionary_bytes_);
  for (const Page& page : PagesOf(rows.window())) {
    if (rows.Count(page.rows) == 0) continue;
    if (ranges.empty() || ranges.back().end() != page.bytes.offset)
      ranges.push_back({page.bytes.offset, 0});
    ranges.back().length += page.bytes.length;
  }
  return ranges;
}

bool ChunkPages::NoteWanted(Page& page, const Selection& rows) {
  const RowRange wanted = rows.Extent(page.touched());
  if (wanted.empty()) return false;
  // What follows the window may be wanted next, so stopping early is a bet. It is taken when
  // decompressing the start again would cost little.
  const uint64_t end = rows.window().end;
  const bool stops_early = end >= page.rows.end || end < page.rows.begin + page.rows.size() / 16;
  page.wanted_end = stops_early ? wanted.end : page.rows.end;
  first_held_ = std::min<size_t>(first_held_, &page - pages_.data());
  return true;
}

Resumable<> ChunkPages::FetchPages(std::vector<Page*> pages, bool with_dictionary) {
  with_dictionary &= !dictionary_ && dictionary_bytes_.length > 0;
  std::vector<ByteRange> ranges;
  for (const Page* page : pages) ranges.push_back(page->bytes);
  if (with_dictionary) ranges.push_back(dictionary_bytes_);
  const std::vector<Bytes> fetched = co_await Fetch(std::move(ranges));
  for (size_t i = 0; i < pages.size(); ++i) {
    WithPlace([&] { return PageAt(pages[i]->bytes.offset); },
              [&] { pages[i]->stored.emplace(fetched[i]); });
  }
  if (with_dictionary)
    WithPlace([&] { return PageAt(dictionary_bytes_.offset); },
              [&] { SetDictionary(fetched.back()); });
}

void ChunkPages::SetDictionary(const Bytes& bytes) {
  StoredPage page(bytes);
  if (page.header.type != PageType::kDictionary) {
    dictionary_bytes_ = {};
  } else if (!dictionary_) {
    dictionary_.emplace(std::move(page), traits_);
  }
}

bool ChunkPages::HasFoundPagesUpTo(uint64_t row_end) const {
  if (traits_.leaf.levels.repetition == 0) return rows_found_ >= row_end;
  // A row of lists is known to have ended only when another starts, or the entries run out.
  const bool is_exhausted =
      entries_found_ >= metadata_.values || search_offset_ >= metadata_.pages.end();
  return rows_found_ > row_end || (rows_found_ == row_end && is_exhausted);
}

ByteRange ChunkPages::NextSearchRange(uint64_t row_end) const {
  const uint64_t left = metadata_.pages.end() - search_offset_;
  if (left == 0) FailBadData("the pages end after {} of {} rows", rows_found_, rows_);
  const uint64_t dictionary =
      search_offset_ == metadata_.pages.offset ? dictionary_bytes_.length : 0;
  const double share = row_end >= rows_ ? 1
                                        : static_cast<double>(row_end - rows_found_) /
                                              static_cast<double>(rows_ - rows_found_);
  const auto estimate =
      dictionary + static_cast<uint64_t>(1.05 * share * static_cast<double>(left - dictionary));
  return {search_offset_,
          std::min(left, std::max(next_page_bytes_,
                                  std::min(estimate + kLeastSearchBytes, context_.search_bytes)))};
}

Resumable<> ChunkPages::Search(const Selection& rows) {
  if (dictionary_ && search_offset_ == dictionary_bytes_.offset) {
    search_offset_ = dictionary_bytes_.end();
    unsearched_ = {};
    next_page_bytes_ = 0;
  }
  const uint64_t row_end = rows.Extent(rows.window()).end;
  while (!HasFoundPagesUpTo(row_end)) {
    const ByteRange range = NextSearchRange(row_end);
    const uint64_t known = unsearched_.size();
    Bytes fresh = (co_await Fetch(ByteRange{range.offset + known, range.length - known}))[0];
    while (!fresh.empty() && !HasFoundPagesUpTo(rows_)) {
      // Only the page that the last fetch cut is copied to make it whole.
      const size_t taken = unsearched_.empty()
                               ? fresh.size()
                               : std::min(fresh.size(), next_page_bytes_ - unsearched_.size());
      const Bytes head = fresh.Slice(0, taken);
      const Bytes bytes = unsearched_.empty() ? head : Bytes::Joined(std::array{unsearched_, head});
      fresh = fresh.From(taken);
      const uint64_t start = search_offset_;
      next_page_bytes_ =
          WithPlace([&] { return PageAt(search_offset_); }, [&] { return AddPages(bytes, rows); });
      unsearched_ = HasFoundPagesUpTo(rows_)
                        ? Bytes()
                        : Bytes::CopyOf(bytes.From(search_offset_ - start).span());
    }
  }
}

// Adds the whole pages in `bytes`, and returns how many bytes the next one needs at least.
uint64_t ChunkPages::AddPages(const Bytes& bytes, const Selection& rows) {
  const bool reaches_end = search_offset_ + bytes.size() == metadata_.pages.end();
  for (Bytes rest = bytes; !rest.empty() && !HasFoundPagesUpTo(rows_);) {
    if (!reaches_end) {
      try {
        if (const uint64_t size = ParsePageHeader(rest.span()).total_size(); size > rest.size())
          return size;
      } catch (const Error&) {
        // The header may only be cut short. If it is damaged, the end of the chunk will show it.
        return 2 * rest.size();
      }
    }
    StoredPage stored(rest);
    const ByteRange place{search_offset_, stored.header.total_size()};
    if (stored.header.type == PageType::kDictionary) {
      if (!pages_.empty()) FailBadData("a dictionary page follows data pages");
      dictionary_bytes_ = place;
      SetDictionary(rest);
    } else if (stored.header.is_data() && stored.header.values > 0) {
      AddDataPage(place, std::move(stored), rows);
    }
    search_offset_ = place.end();
    rest = rest.From(place.length);
  }
  return 0;
}

void ChunkPages::AddDataPage(ByteRange bytes, StoredPage stored, const Selection& rows) {
  Page page{bytes, {}};
  uint64_t row_count = stored.header.values;
  if (traits_.leaf.levels.repetition > 0) {
    // Only the levels say how many rows a page of lists has. Version 2 headers do too, but some
    // writers got that wrong; and their levels cost no decompression.
    page.opened = std::make_unique<DataPage>(stored, traits_, DataPage::Share());
    row_count = page.opened->rows();
    page.continues_row = page.opened->leading_entries() > 0;
    if (page.continues_row && rows_found_ == 0)
      FailBadData("the first page starts in the middle of a row");
  }
  if (row_count > rows_ - rows_found_)
    FailBadData("the pages hold more than the row group's {} rows", rows_);
  page.rows = {rows_found_, rows_found_ + row_count};
  rows_found_ = page.rows.end;
  entries_found_ += stored.header.values;

  Page& added = pages_.emplace_back(std::move(page));
  // Pages past the window are kept, as the next one will probably want them.
  if (NoteWanted(added, rows) || added.rows.end > rows.window().end) {
    first_held_ = std::min(first_held_, pages_.size() - 1);
    added.stored = std::move(stored);
  } else {
    added.opened.reset();
  }
}

std::span<ChunkPages::Page> ChunkPages::PagesOf(RowRange rows) {
  const auto first = std::partition_point(
      pages_.begin(), pages_.end(), [&](const Page& page) { return page.rows.end <= rows.begin; });
  const auto last = std::partition_point(
      first, pages_.end(), [&](const Page& page) { return page.touched().begin < rows.end; });
  return {first, last};
}

DataPage& ChunkPages::Open(Page& page) {
  assert(page.stored);
  if (!page.opened) {
    const uint64_t wanted_end = page.wanted_end > page.rows.begin ? page.wanted_end : page.rows.end;
    auto opened = std::make_unique<DataPage>(
        *page.stored, traits_, DataPage::Share{wanted_end - page.rows.begin, page.rows.size()});
    if (opened->rows() != page.rows.size() ||
        (opened->leading_entries() > 0) != page.continues_row) {
      FailBadData("the page has {} rows, but the offset index says {}", opened->rows(),
                  page.rows.size());
    }
    page.opened = std::move(opened);
  }
  if (!std::exchange(page.was_read, true)) traits_.counters.Add(&Metrics::pages_read);
  return *page.opened;
}

void ChunkPages::Release(uint64_t end, const Selection& still_wanted) {
  bool none_kept = true;
  for (size_t i = first_held_; i < pages_.size() && pages_[i].rows.end <= end; ++i) {
    Page& page = pages_[i];
    if (page.stored && !still_wanted.Extent(page.touched()).empty()) {
      none_kept = false;
      continue;
    }
    page.opened.reset();
    page.stored.reset();
    if (none_kept) first_held_ = i + 1;
  }
}

void ChunkPages::ReleaseAll() {
  Release(rows_, {});
  unsearched_ = {};
  dictionary_.reset();
}

}  // namespace lakesift::parquet
