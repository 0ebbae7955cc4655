#include "expr/evaluate.h"

#include "base/runtime/tasks.h"
#include "column/gather.h"
#include "expr/functions/compare_columns.h"
#include "simd/kernels.h"

namespace lakesift {
namespace {

using Kind = Predicate::Kind;

Bitmap MarkCodes(const Column& coded, const Bitmap& entries) {
  return Bitmap::Filled(coded.length, [&](uint64_t* mask) {
    simd::MarkCodes(coded.codes(), coded.length, entries.words(), entries.size(), mask);
  });
}

Bitmap MarkValues(const ValueTest& test, const Column& column) {
  if (column.dictionary && column.dictionary->length <= column.length)
    return MarkCodes(column, test.Mark(*column.dictionary));
  return test.Mark(Decoded(column));
}

Bitmap MarkLists(const ValueTest& test, const Column& lists) {
  const Column& items = lists.children[0];
  Bitmap hits = MarkValues(test, items);
  if (items.null_count > 0) hits &= items.ValidRows();
  Bitmap marks(lists.length, false);
  size_t row = 0;
  hits.ForEachSet([&](size_t item) {
    while (static_cast<size_t>(lists.offsets()[row + 1]) <= item) ++row;
    marks.Set(row);
  });
  return marks;
}

}  // namespace

Bitmap Evaluator::LookUp(const Column& coded, const Bitmap& entries) {
  return MarkCodes(coded, entries);
}

SlotColumns Evaluator::AtRows(const SlotColumns& columns, std::span<const size_t> slots,
                              const Bitmap& rows) {
  const Selection selection(0, rows.Clone());
  SlotColumns some;
  for (const size_t slot : slots) some.emplace(slot, Filtered(columns.at(slot), selection));
  return some;
}

void Evaluator::Narrow(const Predicate& predicate, const SlotColumns& columns, Bitmap& rows) {
  const size_t count = predicate.computes ? rows.Count() : rows.size();
  if (count == rows.size()) {
    rows &= Run(predicate, columns, count);
  } else if (count > 0) {
    rows.Refine(0, Run(predicate, AtRows(columns, predicate.slots, rows), count));
  }
}

Bitmap Evaluator::Run(const Predicate& predicate, const SlotColumns& columns, size_t rows) {
  if (predicate.slots.size() == 1) {
    const Column& column = columns.at(predicate.slots[0]);
    if (auto marks = column.dictionary ? RunOnCodes(predicate, column) : std::nullopt)
      return std::move(*marks);
  }
  if (predicate.kind == Kind::kAnd || predicate.kind == Kind::kOr)
    return RunJunction(predicate, columns, rows);
  return RunLeaf(predicate, columns, rows);
}

const Evaluator::Answers& Evaluator::AnswersFor(const Predicate& predicate,
                                                const std::shared_ptr<const Column>& dictionary) {
  Answers& answers = answers_[&predicate];
  if (answers.dictionary != dictionary) {
    answers.dictionary = nullptr;
    const size_t slot = predicate.slots[0];
    Evaluator quiet;
    answers.entries = quiet.Run(predicate, {{slot, *dictionary}}, dictionary->length);
    answers.for_null = quiet.Run(predicate, {{slot, NullColumn(dictionary->type, 1)}}, 1).Get(0);
    answers.hide_failures = quiet.has_failed_ && warnings_ != nullptr;
    answers.dictionary = dictionary;
  }
  return answers;
}

std::optional<Bitmap> Evaluator::RunOnCodes(const Predicate& predicate, const Column& coded) {
  const auto known = answers_.find(&predicate);
  const bool is_known = known != answers_.end() && known->second.dictionary == coded.dictionary;
  // A few rows are not worth a whole dictionary.
  if (!is_known && coded.length < coded.dictionary->length / 8) {
    return Run(predicate, {{predicate.slots[0], Decoded(coded)}}, coded.length);
  }
  const Answers& answers = AnswersFor(predicate, coded.dictionary);
  if (answers.hide_failures) return std::nullopt;
  Bitmap marks = LookUp(coded, answers.entries);
  if (coded.null_count == 0) return marks;
  Bitmap valid = coded.ValidRows();
  if (!answers.for_null) return std::move(marks &= valid);
  valid.Flip();
  return std::move(marks |= valid);
}

Bitmap Evaluator::RunJunction(const Predicate& predicate, const SlotColumns& columns, size_t rows) {
  const bool is_and = predicate.kind == Kind::kAnd;
  Bitmap marks(rows, is_and);
  for (const PredicatePtr& child : predicate.children) {
    CheckCancelled();
    if (is_and) {
      Narrow(*child, columns, marks);
    } else if (child->computes) {
      Bitmap open = marks.Clone();
      open.Flip();
      Narrow(*child, columns, open);
      marks |= open;
    } else {
      marks |= Run(*child, columns, rows);
    }
    const bool settled = (is_and ? marks.FindSet(0) : marks.FindClear(0)) >= rows;
    if (settled) break;
  }
  return marks;
}

Bitmap Evaluator::RunLeaf(const Predicate& leaf, const SlotColumns& columns, size_t rows) {
  const Column left = Values(*leaf.left, columns, rows);
  if (leaf.kind == Kind::kIsNull) {
    Bitmap marks = left.ValidRows();
    if (!leaf.negated) marks.Flip();
    return marks;
  }
  const Column right = leaf.right ? Values(*leaf.right, columns, rows) : Column();
  Bitmap marks = leaf.kind == Kind::kCompare ? CompareColumns(left, leaf.op, right)
                 : leaf.kind == Kind::kTest  ? MarkValues(*leaf.test, left)
                                             : MarkLists(*leaf.test, left);
  if (leaf.negated) marks.Flip();
  if (left.null_count > 0) marks &= left.ValidRows();
  if (right.null_count > 0) marks &= right.ValidRows();
  return marks;
}

}  // namespace lakesift
