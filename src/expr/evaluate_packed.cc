#include "expr/evaluate_packed.h"

#include "column/type_traits.h"
#include "expr/functions/test_form.h"

namespace lakesift {
namespace {

using Form = PackedColumn::Form;
// Each takes a pass over the numbers. Past so many, writing the values out is cheaper.
constexpr size_t kMostRanges = 8;

// Evaluates over some rows of one piece.
class PieceEvaluator {
 public:
  PieceEvaluator(const PackedColumn& column, RowRange rows) : column_(column), rows_(rows) {}

  std::optional<Bitmap> Run(const Predicate& predicate) const {
    if (const std::optional<WholeRange> range = RangeThatPasses(predicate))
      return OnlyValid(column_.numbers().Mark(rows_, range->least, range->most));
    if (predicate.kind == Predicate::Kind::kAnd || predicate.kind == Predicate::Kind::kOr)
      return RunJunction(predicate);
    if (predicate.left->kind != Term::Kind::kColumn) return std::nullopt;
    if (predicate.kind == Predicate::Kind::kIsNull) {
      Bitmap marks = column_.ValidRows(rows_);
      if (!predicate.negated) marks.Flip();
      return marks;
    }
    if (predicate.kind != Predicate::Kind::kTest) return std::nullopt;
    std::optional<Bitmap> marks = MarkPoints(predicate.test->points());
    if (!marks) return std::nullopt;
    if (predicate.negated) marks->Flip();
    return OnlyValid(std::move(*marks));
  }

  std::optional<Bitmap> RunOnCodes(const Evaluator::Answers& answers) const {
    const Bitmap& passing = answers.entries;
    std::vector<RowRange> runs;
    for (size_t code = passing.FindSet(0); code < passing.size();
         code = passing.FindSet(runs.back().end)) {
      if (runs.size() == kMostRanges) return std::nullopt;
      runs.push_back({code, std::min(passing.FindClear(code), passing.size())});
    }
    Bitmap marks(rows_.size(), false);
    for (const RowRange& run : runs) marks |= column_.numbers().Mark(rows_, run.begin, run.end - 1);
    if (!answers.for_null || !column_.has_nulls()) return OnlyValid(std::move(marks));
    Bitmap nulls = column_.ValidRows(rows_);
    nulls.Flip();
    return std::move(marks |= nulls);
  }

 private:
  std::optional<Bitmap> RunJunction(const Predicate& junction) const {
    if (junction.children.size() > kMostRanges) return std::nullopt;
    const bool is_and = junction.kind == Predicate::Kind::kAnd;

    Bitmap marks(rows_.size(), is_and);
    for (const PredicatePtr& child : junction.children) {
      const std::optional<Bitmap> part = Run(*child);
      if (!part) return std::nullopt;
      is_and ? marks &= * part : marks |= *part;
    }
    return marks;
  }

  std::optional<Bitmap> MarkPoints(std::span<const Scalar> points) const {
    const bool has_hashes =
        column_.form() == Form::kPlain && FamilyOf(column_.type()) == Family::kBytes;
    if ((column_.form() != Form::kNumbers && !has_hashes) || points.empty() ||
        points.size() > kMostRanges)
      return std::nullopt;
    Bitmap marks = MarkEqual(points[0]);
    for (const Scalar& point : points.subspan(1)) marks |= MarkEqual(point);
    return marks;
  }

  // Of a comparison of numbers, or of several that must all hold, such as a BETWEEN.
  std::optional<WholeRange> RangeThatPasses(const Predicate& predicate) const {
    if (column_.form() != Form::kNumbers) return std::nullopt;
    if (predicate.kind == Predicate::Kind::kAnd) {
      WholeRange shared{-Int256::Huge(), Int256::Huge()};
      for (const PredicatePtr& child : predicate.children) {
        const std::optional<WholeRange> range = RangeThatPasses(*child);
        if (!range) return std::nullopt;
        shared = {std::max(shared.least, range->least), std::min(shared.most, range->most)};
      }
      return shared;
    }
    if (predicate.kind != Predicate::Kind::kTest || predicate.negated ||
        predicate.left->kind != Term::Kind::kColumn || !predicate.test->points().empty())
      return std::nullopt;
    const std::optional<TestForm> form = FormOf(*predicate.test);
    if (!form || form->kind != TestForm::Kind::kClosedRange) return std::nullopt;
    return WholeRange{std::get<Int256>(form->constants[0]), std::get<Int256>(form->constants[1])};
  }

  Bitmap OnlyValid(Bitmap marks) const {
    if (column_.has_nulls()) marks &= column_.ValidRows(rows_);
    return marks;
  }

  Bitmap MarkEqual(const Scalar& point) const {
    if (const auto* whole = std::get_if<Int256>(&point))
      return column_.numbers().Mark(rows_, *whole, *whole);
    const auto& text = std::get<std::string>(point);
    const Int256 hash = PackedColumn::HashOf(text);
    Bitmap marks(rows_.size(), false);
    column_.numbers().Mark(rows_, hash, hash).ForEachSet([&](size_t offset) {
      if (column_.entries()->BytesAt(rows_.begin + offset) == text) marks.Set(offset);
    });
    return marks;
  }

  const PackedColumn& column_;
  RowRange rows_;
};

std::optional<Bitmap> EvaluatePiece(const Predicate& predicate, const PackedRows::Piece& piece,
                                    RowRange window, Evaluator& evaluator) {
  const PackedColumn& column = *piece.values;
  const RowRange shared = piece.rows.Intersect(window);
  const PieceEvaluator on_piece(column,
                                {shared.begin - piece.rows.begin, shared.end - piece.rows.begin});
  if (column.form() != Form::kCoded) return on_piece.Run(predicate);
  // A few rows are not worth a whole dictionary.
  if (shared.size() < column.entries()->length / 8) return std::nullopt;
  const Evaluator::Answers& answers = evaluator.AnswersFor(predicate, column.entries());
  return answers.hide_failures ? std::nullopt : on_piece.RunOnCodes(answers);
}

}  // namespace

std::optional<Bitmap> EvaluatePacked(const Predicate& predicate, const PackedRows& column,
                                     RowRange rows, Evaluator& evaluator) {
  const std::span<const PackedRows::Piece> pieces = column.Overlapping(rows);
  if (pieces.size() == 1) return EvaluatePiece(predicate, pieces[0], rows, evaluator);
  Bitmap marks;
  for (const PackedRows::Piece& piece : pieces) {
    const std::optional<Bitmap> part = EvaluatePiece(predicate, piece, rows, evaluator);
    if (!part) return std::nullopt;
    marks.Append(*part);
  }
  return marks;
}

}  // namespace lakesift
