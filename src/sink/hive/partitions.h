#pragma once

#include <string>

#include "query/order/sorter.h"

namespace lakesift {

// The rows of a run, one partition after another, so that one file is open at a time. Within each
// they keep their order, and lack the keys.
class Partitions final : public BatchSource {
 public:
  // Positions in `schema`. Throws an Error for a column that cannot name a folder.
  static std::vector<size_t> KeysNamed(const Schema& schema, std::span<const std::string> names);
  static Schema WithoutKeys(Schema schema, std::span<const size_t> keys);

  // Reads all of `batches`, which have the plain types of `schema`. They leave as `files` has them.
  Partitions(BatchSource& batches, Run& run, const Schema& schema, std::vector<size_t> keys,
             const Schema& files);

  // Moves on, and gives the next partition's folder, such as "day=2025-03-01/". Nothing at the end.
  std::optional<std::string> NextFolder();
  // Of the current partition.
  std::optional<RowBatch> Next() override;

 private:
  // Whether any row is left.
  bool Fill();
  std::string FolderOf(size_t row) const;

  Run& run_;
  const Schema& schema_;
  const Schema& files_;
  const std::vector<size_t> keys_;
  Projection all_;
  Sorter sorter_;
  std::optional<RowBatch> batch_ = RowBatch();
  size_t row_ = 0;
  std::string folder_;
};

}  // namespace lakesift
