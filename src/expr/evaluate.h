#pragma once

#include <span>
#include <unordered_map>

#include "expr/predicate.h"

namespace lakesift {

// Columns of equal length by slot. Only those that the predicate reads need be there.
using SlotColumns = std::unordered_map<size_t, Column>;

// Evaluates predicates over columns. A part that reads a single coded column is evaluated once
// for each dictionary entry, and the answers are kept for as long as that dictionary comes back.
// Use from one thread at a time, with predicates that outlive it.
class Evaluator {
 public:
  // Marks the rows where `predicate` is true.
  Bitmap Run(const Predicate& predicate, const SlotColumns& columns, size_t rows);

  Column Values(const Term& term, const SlotColumns& columns, size_t rows);

  // The answers of a predicate on one column for each entry of a dictionary, and for null.
  struct Answers {
    std::shared_ptr<const Column> dictionary;
    Bitmap entries;
    bool for_null = false;
  };
  const Answers& AnswersFor(const Predicate& predicate,
                            const std::shared_ptr<const Column>& dictionary);

 private:
  Bitmap RunOnCodes(const Predicate& predicate, const Column& coded);
  Bitmap RunJunction(const Predicate& predicate, const SlotColumns& columns, size_t rows);
  Bitmap RunLeaf(const Predicate& leaf, const SlotColumns& columns, size_t rows);

  std::unordered_map<const Predicate*, Answers> answers_;
};

}  // namespace lakesift
