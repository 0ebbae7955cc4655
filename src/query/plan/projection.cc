#include "query/plan/projection.h"

#include <unordered_set>

#include "base/fail.h"
#include "column/coding.h"
#include "column/gather.h"
#include "column/layout.h"
#include "column/type_traits.h"
#include "table/table_schema.h"

namespace lakesift {
namespace {

void ApplyStringLayout(Field& field, StringLayout layout) {
  const DataType& values =
      field.type.id == TypeId::kDictionary ? field.type.children[0].type : field.type;
  if (!IsString(values.id) && !IsBinary(values.id)) {
    for (Field& child : field.type.children) ApplyStringLayout(child, layout);
    return;
  }
  const bool text = IsString(values.id);
  const DataType plain{text ? TypeId::kString : TypeId::kBinary};
  if (layout == StringLayout::kString) SetType(field, plain);
  if (layout == StringLayout::kLarge)
    SetType(field, {text ? TypeId::kLargeString : TypeId::kLargeBinary});
  if (layout == StringLayout::kView)
    SetType(field, {text ? TypeId::kStringView : TypeId::kBinaryView});
  if (layout == StringLayout::kDictionary && field.type.id != TypeId::kDictionary)
    SetType(field, DictionaryType(plain));
}

}  // namespace

Column Projection::InForm(size_t field, const Column& values) const {
  if (form == Form::kFinal) return WithLayout(values, schema->fields[field]);
  // A few rows should not keep a whole dictionary alive, unless the result is to have it.
  return form == Form::kCoded || HasDictionary(schema->fields[field].type) ? values
                                                                           : DecodedDeeply(values);
}

Column Projection::Finish(size_t index, const Column& values) const {
  return terms.empty() ? InForm(index, values) : values;
}

RowBatch Projection::Compute(RowBatch read, Evaluator& evaluator) const {
  if (terms.empty() || read.rows == 0) return read;
  SlotColumns columns;
  for (size_t i = 0; i < slots.size(); ++i) columns.emplace(slots[i], std::move(read.columns[i]));
  RowBatch batch{read.rows};
  for (size_t i = 0; i < terms.size(); ++i) {
    const Field& field = schema->fields[i];
    const auto compute = [&] {
      const Column values = evaluator.Values(*terms[i], columns, batch.rows);
      // Computed entries may repeat, which readers of a dictionary do not expect.
      const bool recodes = terms[i]->kind != Term::Kind::kColumn && HasDictionary(field.type);
      return InForm(i, recodes ? Decoded(values) : values);
    };
    batch.columns.push_back(WithPlace([&] { return "column " + field.name; }, compute));
  }
  return batch;
}

TermPtr Projection::TermOf(size_t index) const {
  return terms.empty() ? ColumnTerm(slots[index], PlainType(schema->fields[index].type))
                       : terms[index];
}

Projection MakeProjection(std::vector<size_t> slots, std::span<const ColumnRef> columns,
                          const Schema& source, StringLayout strings) {
  Schema schema{.metadata = source.metadata};
  for (const size_t slot : slots)
    ApplyStringLayout(schema.fields.emplace_back(columns[slot].field), strings);
  return {std::move(slots), std::make_shared<const Schema>(std::move(schema))};
}

Projection MakeProjection(std::vector<TermPtr> terms, Schema schema, StringLayout strings) {
  for (Field& field : schema.fields) ApplyStringLayout(field, strings);
  std::vector<size_t> slots;
  std::unordered_set<size_t> seen;
  bool computes = false;
  for (const TermPtr& term : terms) {
    computes |= term->kind != Term::Kind::kColumn || seen.contains(term->slot);
    for (const size_t slot : term->slots) {
      if (seen.insert(slot).second) slots.push_back(slot);
    }
  }
  if (!computes) terms.clear();
  return {std::move(slots), std::make_shared<const Schema>(std::move(schema)), std::move(terms)};
}

Projection InputsOf(const Projection& output, std::span<const ColumnRef> columns) {
  Projection inputs = output.terms.empty()
                          ? output
                          : MakeProjection(output.slots, columns, {}, StringLayout::kAsStored);
  inputs.form = Projection::Form::kRaw;
  return inputs;
}

}  // namespace lakesift
