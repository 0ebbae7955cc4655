#pragma once

#include <memory>
#include <span>

#include "column/row_ranges.h"
#include "query/summary/summary.h"

namespace lakesift {

// The state of one aggregate for each group. Its memory counts against the budget.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual size_t ByteSize() const = 0;
  // Makes room for so many groups. It comes before their numbers are used.
  virtual void Grow(size_t groups) = 0;
  // `groups` has a number for each row. Only counts heed `weight`, which each row stands for.
  virtual void Add(const Column& values, std::span<const uint32_t> groups, uint64_t weight) = 0;
  // `other` is of the same aggregate, and its group i is `groups[i]` here.
  virtual void Merge(const Accumulator& other, std::span<const uint32_t> groups) = 0;
  // Sums that overflow are null, and are added to `overflows`.
  virtual Column Results(RowRange groups, uint64_t& overflows) const = 0;
};

// Without `has_keys`, every row is of group 0.
std::unique_ptr<Accumulator> MakeAccumulator(const Aggregate& aggregate, bool has_keys);

}  // namespace lakesift
