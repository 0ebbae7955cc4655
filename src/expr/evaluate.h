#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "expr/predicate.h"

namespace lakesift {

class WarningLog;

// Columns of equal length by slot. Only those that the predicate reads need be there.
using SlotColumns = std::unordered_map<size_t, Column>;

// Evaluates predicates and terms over columns. A part that reads a single coded column is evaluated
// once for each dictionary entry, and the answers are kept for as long as that dictionary comes
// back. A function runs only at the rows that earlier parts of an AND, OR or CASE left open.
// Use from one thread at a time, with predicates and terms that outlive it.
class Evaluator {
 public:
  // `warnings`, unless it is null, counts the rows for which a function has no result.
  explicit Evaluator(WarningLog* warnings = nullptr) : warnings_(warnings) {}

  // Marks the rows where `predicate` is true.
  Bitmap Run(const Predicate& predicate, const SlotColumns& columns, size_t rows);
  // Clears the bits of `rows`, which has one for each, where `predicate` is not true.
  void Narrow(const Predicate& predicate, const SlotColumns& columns, Bitmap& rows);

  // They may be coded, with entries that repeat.
  Column Values(const Term& term, const SlotColumns& columns, size_t rows);

  // The answers of a predicate on one column for each entry of a dictionary, and for null.
  struct Answers {
    std::shared_ptr<const Column> dictionary;
    Bitmap entries;
    bool for_null = false;
    bool hide_failures = false;  // The rows themselves must be evaluated, to count those.
  };
  const Answers& AnswersFor(const Predicate& predicate,
                            const std::shared_ptr<const Column>& dictionary);

 private:
  // A function's results for the entries of its arguments' dictionaries.
  struct Entries {
    std::vector<std::shared_ptr<const Column>> of_arguments;
    uint64_t rows_seen = 0;
    std::shared_ptr<const Column> values{};  // Null until enough rows have been seen.
    Bitmap valid{};
    Bitmap failed{};
  };

  // In evaluate.cc.
  std::optional<Bitmap> RunOnCodes(const Predicate& predicate, const Column& coded);
  Bitmap RunJunction(const Predicate& predicate, const SlotColumns& columns, size_t rows);
  Bitmap RunLeaf(const Predicate& leaf, const SlotColumns& columns, size_t rows);
  static Bitmap LookUp(const Column& coded, const Bitmap& entries);
  static SlotColumns AtRows(const SlotColumns& columns, std::span<const size_t> slots,
                            const Bitmap& rows);

  // In evaluate_term.cc.
  Column Call(const Term& call, const SlotColumns& columns, size_t rows);
  std::optional<Column> CallOnCodes(const Term& call, std::span<const Column> arguments);
  Column Choose(const Term& choice, const SlotColumns& columns, size_t rows);
  Column Truth(const Term& truth, const SlotColumns& columns, size_t rows);
  void CountFailures(const Term& call, uint64_t rows);

  WarningLog* warnings_;
  bool has_failed_ = false;
  std::unordered_map<const Predicate*, Answers> answers_;
  std::unordered_map<const Term*, Entries> entries_;
  std::unique_ptr<Evaluator> quiet_;  // For what has been counted already.
};

}  // namespace lakesift
