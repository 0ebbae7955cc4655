#pragma once

#include "expr/bounds.h"
#include "format/parquet/schema.h"

namespace lakesift::parquet {

// Turns the statistics of one column, for a chunk or a page, into what they really prove.
class StatisticsJudge {
 public:
  // Requires a leaf outside any list. It must outlive this.
  StatisticsJudge(const Footer& footer, const FileSchema& schema, size_t leaf);

  Bounds BoundsOf(const Statistics& statistics, uint64_t rows) const;

 private:
  std::optional<Scalar> Decode(std::optional<std::string_view> bytes) const;

  const Leaf& leaf_;
  ColumnOrder order_;
  bool trusts_ordered_bounds_;
  bool trusts_signed_bounds_;
};

}  // namespace lakesift::parquet
