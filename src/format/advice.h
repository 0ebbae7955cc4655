#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "expr/prune/bounds.h"
#include "format/reader.h"

namespace lakesift {

// What would make a file faster to scan, for `lakesift inspect`.
class Advice {
 public:
  // A finding about the whole file, and what to do about it.
  void Add(std::string finding, std::string remedy);
  // The same for some columns. It does nothing if there are none.
  void AddFor(std::span<const std::string> columns, const std::string& finding, std::string remedy);
  // Finds row groups or stripes that are too large or too small. `setting` is how writers size
  // them.
  void AddForSizes(std::span<const SegmentInfo> parts, std::string_view noun,
                   std::string_view setting);

  bool empty() const { return items_.empty(); }
  std::string ToString() const;

 private:
  std::vector<std::pair<std::string, std::string>> items_;
};

// As one cell of a file's description.
std::string AsCell(const std::set<std::string>& names);

// Whether the values are of a kind that people look up by equality, as ids and names are.
bool IsLookedUp(const DataType& type);

// Whether a column rises or falls from each part of a file to the next, so that its bounds alone
// lead to a value.
bool IsClustered(std::span<const Bounds> parts);

}  // namespace lakesift
