#pragma once

#include <map>
#include <optional>
#include <vector>

#include "cuda/page_loader.h"

namespace lakesift::cuda {

// Cells, and the memory that they are in. Those of strings also point into the pass's pages.
struct Decoded {
  Cells cells;
  Allocation values{};
  Allocation validity{};
};

// The dictionaries of one column in some groups, end to end.
struct Dictionaries {
  Cells entries;
  std::vector<size_t> groups{};
  std::vector<uint64_t> starts = {0};  // The first entry of each, and then their number.
};

// Decodes the columns of a pass on the device. A page is loaded when it first holds a wanted row,
// and stays for the rest of the pass. All calls require columns that can be decoded (routes.h).
class Decoder {
 public:
  // `pass` must not be waited for once this is gone.
  explicit Decoder(Pass& pass) : pass_(pass) {}

  // A cell for each wanted row; or nothing, for a column with a page that no kernel can read.
  std::vector<std::optional<Decoded>> Decode(std::span<const size_t> slots, const LiveRows& rows);

  // By slot, for the groups listed by slot. Leaves out those that no kernel can read.
  std::map<size_t, Dictionaries> DecodeDictionaries(
      const std::map<size_t, std::vector<size_t>>& groups);

 private:
  struct Chunk {
    parquet::LeafReader* reader = nullptr;
    std::string place;
    bool is_listed = false;
    std::vector<DevicePage> pages;
    std::optional<DevicePage> dictionary;
    std::optional<ByteSpan> entries;  // The dictionary's cells.
  };

  // A page that holds wanted rows.
  struct Wanted {
    Chunk* chunk;
    DevicePage* page;
    uint64_t first_row;
    uint64_t first_cell = 0;
    uint64_t cells = 0;
  };

  Chunk& ChunkOf(size_t slot, size_t group);
  Resumable<> List(Chunk& chunk, uint64_t rows);
  std::vector<std::vector<Wanted>> FindWanted(std::span<const size_t> slots, const LiveRows& rows);
  void ReadHeaders(const std::map<Chunk*, std::vector<parquet::ListedPage*>>& pages);
  void ReadHeaders(const std::vector<std::vector<Wanted>>& columns);
  Decoded Plan(size_t slot, std::span<const Wanted> pages, uint64_t count,
               std::vector<EncodedPage>& tasks);
  void Launch(const std::vector<EncodedPage>& tasks, MaskSpan mask);

  static bool NeedsDictionary(const Wanted& wanted);
  static bool CanDecode(const Wanted& wanted);
  static EncodedPage PlanDictionary(Chunk& chunk, ByteSpan cells);

  Pass& pass_;
  std::map<std::pair<size_t, size_t>, Chunk> chunks_;  // By slot and group.
};

}  // namespace lakesift::cuda
