#include "cuda/decoder.h"

#include <algorithm>
#include <set>

#include "cuda/routes.h"

namespace lakesift::cuda {
namespace {

using parquet::ListedPage;
using parquet::PageType;

// Leads the errors of `work` with `place`, which must outlive it.
Resumable<> Placed(const std::string& place, Resumable<> work) {
  try {
    co_await work;
  } catch (Error& error) {
    error = error.In(place);
    throw;
  }
}

bool IsReadableDictionary(const std::optional<DevicePage>& page) {
  return page && page->header().type == PageType::kDictionary &&
         LayoutOf(page->chunk->leaf(), page->header());
}

// What follows from a loaded page alone.
EncodedPage Describe(const DevicePage& page) {
  const parquet::Leaf& leaf = page.chunk->leaf();
  return {.levels = page.levels,
          .body = page.body,
          .type = ValueTypeOf(leaf),
          .rows = page.header().values,
          .wanted = page.header().values,
          .place = page.place,
          .layout = LayoutOf(leaf, page.header()).value()};
}

}  // namespace

Decoder::Chunk& Decoder::ChunkOf(size_t slot, size_t group) {
  Chunk& chunk = chunks_[{slot, group}];
  if (chunk.reader != nullptr) return chunk;
  const auto place = [&] { return pass_.PlaceOf(group, group); };
  chunk.reader = WithPlace(place, [&] { return pass_.segment(group).LeavesOf({&slot, 1})[0]; });
  chunk.place = place() + ": column " + pass_.plan().columns[slot].field.name;
  return chunk;
}

Resumable<> Decoder::List(Chunk& chunk, uint64_t rows) {
  parquet::PageList list;
  co_await parquet::ListPages(chunk.reader->pages(), chunk.reader->metadata().pages, rows, list);
  for (const ListedPage& page : list.data)
    chunk.pages.push_back({page, chunk.reader, &chunk.place});
  if (list.dictionary) chunk.dictionary = DevicePage{*list.dictionary, chunk.reader, &chunk.place};
  chunk.is_listed = true;
}

std::vector<std::vector<Decoder::Wanted>> Decoder::FindWanted(std::span<const size_t> slots,
                                                              const LiveRows& rows) {
  // The bytes of a group without wanted rows may not have been fetched.
  std::vector<size_t> groups;
  for (size_t group = 0; group < pass_.size(); ++group) {
    if (rows.CountIn(group) > 0) groups.push_back(group);
  }
  const std::vector<uint64_t>& starts = pass_.starts();
  std::vector<Resumable<>> work;
  for (const size_t slot : slots) {
    for (const size_t group : groups) {
      if (Chunk& chunk = ChunkOf(slot, group); !chunk.is_listed)
        work.push_back(Placed(chunk.place, List(chunk, starts[group + 1] - starts[group])));
    }
  }
  pass_.FinishTogether(std::move(work));

  std::vector<std::vector<Wanted>> columns;
  std::vector<uint64_t> edges;
  for (const size_t slot : slots) {
    std::vector<Wanted>& pages = columns.emplace_back();
    for (const size_t group : groups) {
      Chunk& chunk = ChunkOf(slot, group);
      for (DevicePage& page : chunk.pages) {
        pages.push_back({&chunk, &page, starts[group] + page.listed.rows.begin});
        edges.insert(edges.end(), {pages.back().first_row, starts[group] + page.listed.rows.end});
      }
    }
  }
  const std::vector<uint64_t> ranks = rows.Rank(std::move(edges));
  auto rank = ranks.begin();
  for (std::vector<Wanted>& pages : columns) {
    for (Wanted& wanted : pages) {
      wanted.first_cell = *rank++;
      wanted.cells = *rank++ - wanted.first_cell;
    }
    std::erase_if(pages, [](const Wanted& wanted) { return wanted.cells == 0; });
  }
  return columns;
}

void Decoder::ReadHeaders(const std::map<Chunk*, std::vector<ListedPage*>>& pages) {
  std::vector<Resumable<>> work;
  for (const auto& [chunk, listed] : pages)
    work.push_back(Placed(chunk->place, parquet::ReadHeaders(listed)));
  pass_.FinishTogether(std::move(work));
}

void Decoder::ReadHeaders(const std::vector<std::vector<Wanted>>& columns) {
  std::map<Chunk*, std::vector<ListedPage*>> pages;
  for (const std::vector<Wanted>& column : columns) {
    for (const Wanted& wanted : column) pages[wanted.chunk].push_back(&wanted.page->listed);
  }
  for (auto& [chunk, listed] : pages) {
    if (chunk->dictionary) listed.push_back(&chunk->dictionary->listed);
  }
  ReadHeaders(pages);
}

bool Decoder::NeedsDictionary(const Wanted& wanted) {
  return UsesDictionary(wanted.page->header().encoding);
}

bool Decoder::CanDecode(const Wanted& wanted) {
  return LayoutOf(wanted.chunk->reader->leaf(), wanted.page->header()) &&
         (!NeedsDictionary(wanted) || IsReadableDictionary(wanted.chunk->dictionary));
}

EncodedPage Decoder::PlanDictionary(Chunk& chunk, ByteSpan cells) {
  EncodedPage task = Describe(chunk.dictionary.value());
  chunk.entries = task.cells = cells;
  return task;
}

Decoded Decoder::Plan(size_t slot, std::span<const Wanted> pages, uint64_t count,
                      std::vector<EncodedPage>& tasks) {
  const parquet::Leaf& leaf = LeafOf(pass_.plan(), slot);
  const uint8_t max_level = leaf.levels.definition;
  Decoded out{CellsFor(leaf.type)};
  const uint64_t width = out.cells.width;
  out.values = pass_.queue().Allocate(count * width);
  out.validity = pass_.queue().Allocate(max_level > 0 ? count : 0);
  out.cells.bytes = out.values.bytes;
  out.cells.valid = out.validity.bytes;
  for (const Wanted& wanted : pages) {
    EncodedPage& task = tasks.emplace_back(Describe(*wanted.page));
    task.cells = out.cells.bytes.Slice(wanted.first_cell * width, wanted.cells * width);
    if (max_level > 0) task.valid = out.cells.valid.Slice(wanted.first_cell, wanted.cells);
    task.first_row = wanted.first_row;
    task.wanted = wanted.cells;
    task.max_level = max_level;
    task.body_has_levels = max_level > 0 && wanted.page->header().type == PageType::kData;
    task.dictionary = wanted.chunk->entries.value_or(ByteSpan());
    task.dictionary_entries = task.dictionary.size / width;
  }
  return out;
}

void Decoder::Launch(const std::vector<EncodedPage>& tasks, MaskSpan mask) {
  pass_.queue().LaunchWarps(DecodePages{pass_.queue().Send(tasks), mask}, tasks.size());
  pass_.tally().Add(&DeviceMetrics::pages_decoded, tasks.size());
}

std::vector<std::optional<Decoded>> Decoder::Decode(std::span<const size_t> slots,
                                                    const LiveRows& rows) {
  const std::vector<std::vector<Wanted>> columns = FindWanted(slots, rows);
  ReadHeaders(columns);

  std::vector<size_t> readable;
  std::vector<DevicePage*> pages;
  std::set<Chunk*> lack_entries;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!std::all_of(columns[i].begin(), columns[i].end(), CanDecode)) continue;
    readable.push_back(i);
    for (const Wanted& wanted : columns[i]) {
      Chunk& chunk = *wanted.chunk;
      if (NeedsDictionary(wanted) && !chunk.entries && lack_entries.insert(&chunk).second)
        pages.push_back(&chunk.dictionary.value());
      pages.push_back(wanted.page);
    }
  }
  LoadPages(pass_, std::move(pages));

  std::vector<EncodedPage> tasks;
  for (Chunk* chunk : lack_entries) {
    const uint64_t width = CellsFor(chunk->reader->leaf().type).width;
    tasks.push_back(PlanDictionary(
        *chunk, pass_.queue().Scratch(chunk->dictionary.value().header().values * width)));
  }
  Launch(std::exchange(tasks, {}), {});

  std::vector<std::optional<Decoded>> decoded(slots.size());
  for (const size_t i : readable) decoded[i] = Plan(slots[i], columns[i], rows.count(), tasks);
  Launch(tasks, rows.mask());
  return decoded;
}

std::map<size_t, Dictionaries> Decoder::DecodeDictionaries(
    const std::map<size_t, std::vector<size_t>>& groups) {
  std::map<Chunk*, std::vector<ListedPage*>> listed;
  for (const auto& [slot, of_slot] : groups) {
    for (const size_t group : of_slot) {
      Chunk& chunk = ChunkOf(slot, group);
      chunk.dictionary = {{chunk.reader->metadata().dictionary}, chunk.reader, &chunk.place};
      listed[&chunk] = {&chunk.dictionary.value().listed};
    }
  }
  ReadHeaders(listed);

  std::map<size_t, Dictionaries> found;
  std::vector<DevicePage*> pages;
  for (const auto& [slot, of_slot] : groups) {
    Dictionaries& column = found[slot] = {CellsFor(LeafOf(pass_.plan(), slot).type)};
    for (const size_t group : of_slot) {
      std::optional<DevicePage>& page = ChunkOf(slot, group).dictionary;
      if (!IsReadableDictionary(page)) continue;
      pages.push_back(&page.value());
      column.groups.push_back(group);
      column.starts.push_back(column.starts.back() + pages.back()->header().values);
    }
  }
  LoadPages(pass_, std::move(pages));

  std::vector<EncodedPage> tasks;
  for (auto& [slot, column] : found) {
    const uint64_t width = column.entries.width;
    column.entries.bytes = pass_.queue().Scratch(column.starts.back() * width);
    for (size_t i = 0; i < column.groups.size(); ++i) {
      const uint64_t count = column.starts[i + 1] - column.starts[i];
      tasks.push_back(
          PlanDictionary(ChunkOf(slot, column.groups[i]),
                         column.entries.bytes.Slice(column.starts[i] * width, count * width)));
    }
  }
  Launch(tasks, {});
  return found;
}

}  // namespace lakesift::cuda
