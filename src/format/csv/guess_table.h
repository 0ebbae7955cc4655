#pragma once

#include <memory>

#include "format/csv/sampled_rows.h"

namespace lakesift::csv {

// A file's layout without its types and spellings, and the rows to guess those from.
struct SampledTable {
  TextLayout layout;
  std::unique_ptr<SampledRows> sampled{};
  const SampledRow* header = nullptr;
  std::vector<const SampledRow*> body{};  // The rows that have all their fields.
  uint64_t first_line = 1;                // The one that the rows' own lines count from.
};

// Finds the dialect, where the table starts, and the names of its columns. Nothing asks for a
// longer sample.
std::optional<SampledTable> GuessTable(const Sample& sample, const TextOptions& options,
                                       const Expected& expected);

}  // namespace lakesift::csv
