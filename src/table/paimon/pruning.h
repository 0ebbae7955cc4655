#pragma once

#include "expr/bounds.h"
#include "expr/predicate.h"
#include "table/paimon/listing.h"

namespace lakesift::paimon {

// What manifests prove of a filter. Use from one thread at a time.
class Pruner {
 public:
  // `columns` has, by slot, the column of the table that it is, if it is one as it stands. `filter`
  // must outlive this.
  Pruner(const Filter& filter, std::vector<std::optional<size_t>> columns)
      : filter_(filter), columns_(std::move(columns)) {}

  // Each says whether a row may pass.
  bool ByPartitions(const Branch& branch, const Ranges& partitions) const;
  bool ByBucket(const Part& part);
  bool ByStatistics(const Part& part) const;
  // Of the records of one file, whatever other files do to them.
  bool ByStatistics(const Part& part, const DataFile& file, bool keys_only) const;

 private:
  // What a bucket is chosen by: the hash of each key that can pass, or the key itself.
  struct WantedKeys {
    std::vector<int64_t> numbers;
    bool are_hashes = true;
  };

  bool MayPass(const std::function<Bounds(size_t column)>& bounds_of) const;
  std::optional<WantedKeys> FindWantedKeys(const Branch& branch) const;

  const Filter& filter_;
  std::vector<std::optional<size_t>> columns_;
  // By branch and number of buckets. Nothing where any bucket may have a row.
  std::map<std::pair<const Branch*, int64_t>, std::optional<std::vector<int64_t>>> wanted_buckets_;
};

}  // namespace lakesift::paimon
