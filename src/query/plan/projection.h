#pragma once

#include <memory>
#include <span>
#include <vector>

#include "expr/evaluate.h"
#include "expr/names.h"
#include "lakesift/options.h"

namespace lakesift {

// The columns of a scan's batches. The slots are read, each goes through Finish, and the batch then
// through Compute.
struct Projection {
  enum class Form : uint8_t {
    kFinal,  // As the schema promises.
    kRaw,    // For rows that will be rearranged before they leave: in plain types, unchecked.
    kCoded,  // The same for rows that never leave, which keep their dictionaries.
  };

  std::vector<size_t> slots;  // Each once.
  std::shared_ptr<const Schema> schema;
  // One for each field of the schema. Empty where those are the slots themselves.
  std::vector<TermPtr> terms{};
  Form form = Form::kFinal;

  // `index` counts among the slots.
  Column Finish(size_t index, const Column& values) const;
  RowBatch Compute(RowBatch read, Evaluator& evaluator) const;

  // Of field `index` of the schema.
  TermPtr TermOf(size_t index) const;

 private:
  Column InForm(size_t field, const Column& values) const;
};

// `source` is the schema that the columns come from.
Projection MakeProjection(std::vector<size_t> slots, std::span<const ColumnRef> columns,
                          const Schema& source, StringLayout strings);
// `schema` has a field for each term.
Projection MakeProjection(std::vector<TermPtr> terms, Schema schema, StringLayout strings);

// The slots that `output` is computed from, raw.
Projection InputsOf(const Projection& output, std::span<const ColumnRef> columns);

}  // namespace lakesift
