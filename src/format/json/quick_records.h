#pragma once

#include <memory>

#include "format/forward.h"

namespace lakesift::json {

// Checks and converts ordinary records in one pass over their text, with no tree in between. It
// turns down any that is corrupt, has a surprise, or needs the general rules.
class QuickRecords {
 public:
  // Null if a path or its type is not among the ordinary ones.
  static std::unique_ptr<QuickRecords> For(const TextLayout& layout, const ConvertRequest& request);
  virtual ~QuickRecords() = default;

  // `record` must be padded. One that is turned down leaves no row.
  virtual bool Append(std::string_view record) = 0;
  // A column for each path.
  virtual std::vector<Column> Finish() = 0;
};

}  // namespace lakesift::json
