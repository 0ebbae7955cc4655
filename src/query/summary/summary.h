#pragma once

#include "query/plan/plan.h"

namespace lakesift {

struct Aggregate {
  enum class Kind : uint8_t { kCountRows, kCount, kCountDistinct, kMin, kMax, kSum, kAverage };

  Kind kind;
  size_t input = 0;  // Among the columns of the summary's input. kCountRows has none.
  DataType input_type{};
  DataType type{};
  std::string text{};  // For people.
};

// What a plan groups. That plan's slots are the keys, and then the aggregates.
struct Summary {
  ScanPlan input;  // Its first columns are the keys.
  size_t keys = 0;
  std::vector<Aggregate> aggregates{};
  // What it was made from.
  std::shared_ptr<const ScanPlan> scan{};
  SummaryOptions options{};
};

ScanPlan Summarized(std::shared_ptr<const ScanPlan> scan, const SummaryOptions& options);

// The plan that reads the table: that of the summary's input, or else `plan` itself.
inline const ScanPlan& InputOf(const ScanPlan& plan) {
  return plan.summary ? plan.summary->input : plan;
}

}  // namespace lakesift
