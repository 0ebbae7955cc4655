#include <algorithm>

#include "base/runtime/tasks.h"
#include "base/warning_log.h"
#include "column/gather.h"
#include "column/type_traits.h"
#include "expr/evaluate.h"
#include "expr/functions/function.h"

namespace lakesift {
namespace {

// One of the arguments that are not constants, if all of those have the same codes.
const Column* SharedCodes(const Term& call, std::span<const Column> arguments) {
  if (IsNested(FamilyOf(call.type))) return nullptr;
  const Column* coded = nullptr;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (call.inputs[i]->kind == Term::Kind::kConstant) continue;
    const Column& argument = arguments[i];
    if (!argument.dictionary || (call.function->sees_nulls && argument.null_count > 0))
      return nullptr;
    if (coded != nullptr && (coded->codes() != argument.codes() ||
                             coded->dictionary->length != argument.dictionary->length))
      return nullptr;
    coded = &argument;
  }
  return coded;
}

// Each row is the constant that its RowRef has as a source.
Column CodedConstants(const Term& choice, std::span<const RowRef> rows) {
  std::vector<Column> constants;
  for (const TermPtr& input : choice.inputs) constants.push_back(input->constant);
  Column entries = Concatenated(constants);
  Buffer codes(rows.size() * sizeof(uint32_t));
  std::ranges::transform(rows, codes.as<uint32_t>(), &RowRef::source);
  Column coded{.type = choice.type, .length = rows.size(), .values = std::move(codes)};
  if (entries.null_count > 0) {
    coded.SetValidity(
        Bitmap::Where(rows.size(), [&](size_t row) { return entries.IsValid(rows[row].source); }));
  }
  entries.SetValidity(Bitmap(entries.length, true));
  coded.dictionary = std::make_shared<const Column>(std::move(entries));
  return coded;
}

}  // namespace

Column Evaluator::Values(const Term& term, const SlotColumns& columns, size_t rows) {
  switch (term.kind) {
    case Term::Kind::kColumn: return columns.at(term.slot);
    case Term::Kind::kConstant: return Repeated(term.constant, rows);
    case Term::Kind::kCall: return Call(term, columns, rows);
    case Term::Kind::kTruth: return Truth(term, columns, rows);
    default: return Choose(term, columns, rows);
  }
}

Column Evaluator::Call(const Term& call, const SlotColumns& columns, size_t rows) {
  CheckCancelled();
  std::vector<Column> arguments;
  for (const TermPtr& input : call.inputs) {
    arguments.push_back(input->kind == Term::Kind::kConstant ? input->constant
                                                             : Values(*input, columns, rows));
  }
  if (std::optional<Column> coded = CallOnCodes(call, arguments)) return std::move(*coded);
  for (Column& argument : arguments) argument = Decoded(argument);
  Bitmap failed;
  Column result = Apply(*call.function, arguments, rows, failed);
  CountFailures(call, failed.Count());
  return result;
}

std::optional<Column> Evaluator::CallOnCodes(const Term& call, std::span<const Column> arguments) {
  const Column* const coded = SharedCodes(call, arguments);
  if (coded == nullptr) return std::nullopt;
  std::vector<std::shared_ptr<const Column>> dictionaries;
  for (const Column& argument : arguments) dictionaries.push_back(argument.dictionary);
  Entries& entries = entries_[&call];
  if (entries.of_arguments != dictionaries) entries = {std::move(dictionaries)};

  if (!entries.values) {
    // A dictionary is worth it once rows have cost about as much, or if another call found so.
    const size_t count = coded->dictionary->length;
    entries.rows_seen += coded->length;
    if (entries.rows_seen < count / 2 &&
        call.inputs[coded - arguments.data()]->kind == Term::Kind::kColumn)
      return std::nullopt;
    std::vector<Column> flat;
    for (const Column& argument : arguments)
      flat.push_back(argument.dictionary ? *argument.dictionary : argument);
    Column values = Apply(*call.function, flat, count, entries.failed);
    entries.valid = values.ValidRows();
    values.SetValidity(Bitmap(count, true));
    entries.values = std::make_shared<const Column>(std::move(values));
  }

  Bitmap valid(coded->length, true);
  for (const Column& argument : arguments) {
    if (argument.dictionary && argument.null_count > 0) valid &= argument.ValidRows();
  }
  if (entries.valid.FindClear(0) < entries.valid.size()) {
    CountFailures(call, (LookUp(*coded, entries.failed) &= valid).Count());
    valid &= LookUp(*coded, entries.valid);
  }
  Column result{.type = call.type,
                .length = coded->length,
                .values = coded->values,
                .dictionary = entries.values};
  result.SetValidity(std::move(valid));
  return result;
}

void Evaluator::CountFailures(const Term& call, uint64_t rows) {
  if (rows == 0 || call.subject.empty()) return;
  has_failed_ = true;
  if (warnings_ != nullptr) warnings_->Add(call.subject, call.function->failure, rows);
}

Column Evaluator::Choose(const Term& choice, const SlotColumns& columns, size_t rows) {
  const bool skips_nulls = choice.kind == Term::Kind::kCoalesce;
  const bool has_only_constants = !skips_nulls && !IsNested(FamilyOf(choice.type)) &&
                                  std::ranges::all_of(choice.inputs, [](const TermPtr& input) {
                                    return input->kind == Term::Kind::kConstant;
                                  });
  std::vector<Column> parts(choice.inputs.size());
  std::vector<const Column*> sources;
  Buffer chosen(rows * sizeof(RowRef));
  const std::span<RowRef> refs(chosen.as<RowRef>(), rows);
  Bitmap open(rows, true);
  for (size_t i = 0; i < parts.size() && open.FindSet(0) < rows; ++i) {
    const Term& input = *choice.inputs[i];
    Bitmap taken = open.Clone();
    if (i < choice.conditions.size()) Narrow(*choice.conditions[i], columns, taken);
    const size_t count = taken.Count();
    if (count == 0) continue;
    const bool is_constant = input.kind == Term::Kind::kConstant;
    const bool is_in_place = input.kind == Term::Kind::kColumn || count == rows;
    const Column& part = parts[i] = is_constant ? input.constant
                                    : is_in_place
                                        ? Values(input, columns, rows)
                                        : Values(input, AtRows(columns, input.slots, taken), count);
    const auto source = static_cast<uint32_t>(has_only_constants ? i : sources.size());
    sources.push_back(&part);
    uint32_t next = 0;
    taken.ForEachSet([&](size_t row) {
      refs[row] = {source, is_constant ? 0 : is_in_place ? static_cast<uint32_t>(row) : next++};
    });
    if (skips_nulls && part.null_count > 0) {
      if (is_constant) continue;
      if (is_in_place) taken &= part.ValidRows();
      if (!is_in_place) taken.Refine(0, part.ValidRows());
    }
    taken.Flip();
    open &= taken;
  }
  if (sources.empty()) return NullColumn(choice.type, 0);
  return has_only_constants ? CodedConstants(choice, refs) : Gather(choice.type, sources, refs);
}

Column Evaluator::Truth(const Term& truth, const SlotColumns& columns, size_t rows) {
  Bitmap is_true = Run(*truth.conditions[0], columns, rows);
  Bitmap is_known = is_true.Clone();
  is_known.Flip();
  if (!quiet_) quiet_ = std::make_unique<Evaluator>();
  quiet_->Narrow(*truth.conditions[1], columns, is_known);
  is_known |= is_true;
  Column values = BoolColumn(std::move(is_true));
  values.SetValidity(std::move(is_known));
  return values;
}

}  // namespace lakesift
