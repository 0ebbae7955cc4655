#include "table/table_schema.h"
#include "column/annotations.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "column/type_traits.h"
#include "expr/functions/cast.h"
#include "format/type_guess.h"
#include "table/field_ids.h"
#include "table/pandas_metadata.h"
#include "table/schema_union.h"
#include "table/widening.h"

namespace lakesift {
namespace {

// A value that cannot be cast becomes null, at any depth but in the keys of a map.
void AllowNulls(Field& field) {
  field.nullable = true;
  if (field.type.id == TypeId::kMap) return AllowNulls(field.type.children[0].type.children[1]);
  for (Field& child : field.type.children) AllowNulls(child);
}

// Writers leave empty files behind, which say nothing of types.
TableFile FirstWithRows(const Listing& list, const Expected& expected,
                        const TableSchema::Opener& open) {
  std::optional<TableFile> best;
  std::string problem;
  for (size_t number = 0; number < list.parts.size() && !list.parts[number].is_unlisted; ++number) {
    TableFile file = open(number, expected);
    if (file.text() == nullptr) return file;
    const std::string& why = file.text()->layout.why_no_columns;
    if (why.empty() && file.statistics().rows != 0) return file;
    if (!why.empty() && problem.empty()) problem = file.path + ": " + why;
    if (!best && why.empty() && !file.schema().fields.empty()) best = std::move(file);
  }
  if (!best)
    FailBadData("{}", problem.empty()
                          ? list.parts[0].path +
                                ": the file is empty of records, so its columns are not known"
                          : problem);
  return std::move(*best);
}

TextOptions PrecedentOf(const TextLayout& layout) {
  TextOptions proven = layout.options;
  // A point is also what is assumed where no number has a mark.
  const auto is_float = [](const Field& field) { return field.type.id == TypeId::kFloat64; };
  if (proven.decimal == '.' && proven.thousands != "," &&
      std::none_of(layout.schema.fields.begin(), layout.schema.fields.end(), is_float))
    proven.decimal.reset();
  return proven;
}

Schema UnionOfAll(const Listing& list, const Expected& expected, const TableSchema::Opener& open,
                  std::optional<MatchBy> match_by, bool& has_text) {
  // Files are opened in waves, so that only so many schemas are in memory.
  constexpr size_t kWave = 256;
  SchemaUnion all;
  for (size_t first = 0; first < list.parts.size(); first += kWave) {
    std::vector<std::pair<Schema, bool>> wave(std::min(kWave, list.parts.size() - first));
    ParallelFor(wave.size(), [&](size_t i) {
      const TableFile file = open(first + i, expected);
      wave[i] = {file.schema(), file.text() != nullptr};
      PresentAnnotated(wave[i].first.fields);
    });
    for (size_t i = 0; i < wave.size(); ++i) {
      if (match_by == MatchBy::kName) ForgetIds(wave[i].first.fields);
      if (!match_by) all.CompareIds(wave[i].first, list.parts[first + i].path);
      all.Add(wave[i].first, list.parts[first + i].path, wave[i].second, expected.fields);
      has_text |= wave[i].second;
    }
  }
  Schema schema = std::move(all).Finish();
  for (size_t i = 0; i < schema.fields.size() && has_text; ++i) NullsAsText(schema.fields[i].type);
  return schema;
}

// Polars notes the categories of an Enum, and makes any other value null. Other files may have
// more.
void ForgetCategories(std::vector<Field>& fields) {
  for (Field& field : fields) {
    std::erase_if(field.metadata,
                  [](const auto& entry) { return entry.first.starts_with("_PL_ENUM_VALUES"); });
    ForgetCategories(field.type.children);
  }
}

// A key that the files store too keeps their place and type.
void AddKeys(std::span<const Field> keys, std::vector<Field>& fields) {
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto stored = FieldMatcher(fields, keys).Find(i);
    if (!stored) {
      fields.push_back(keys[i]);
    } else if (fields[*stored].type.id == TypeId::kNull) {
      fields[*stored].type = keys[i].type;
    }
  }
}

}  // namespace

void SetType(Field& field, DataType type) {
  if (type.id != field.type.id)
    std::erase_if(field.metadata, [](const auto& entry) {
      return entry.first.starts_with("ARROW:extension:") || entry.first == "lakesift:variant";
    });
  field.type = std::move(type);
}

void Declare(const DataType& type, Field& field) {
  const bool asks_for_stored_form = IsVariant(field) ? type.id == TypeId::kStruct
                                                     : field.type.id == TypeId::kInterval &&
                                                           IsStoredFormOf(type, PlainInterval());
  if (!asks_for_stored_form && !CanCast(PlainType(field.type), PlainType(type))) {
    Fail(ErrorKind::kTypeMismatch, "cannot cast column {} from {} to {}", field.name,
         field.type.ToString(), type.ToString());
  }
  const bool may_fail = !Widens(PlainType(field.type), PlainType(type));
  SetType(field, type);
  if (may_fail) AllowNulls(field);
}

TableSchema TableSchema::Of(const Listing& list, const OpenOptions& options, size_t threads,
                            const Opener& open) {
  Expected overrides{.has_all_columns = true, .keeps_null_types = options.union_by_name};
  for (const auto& [name, type] : options.types) overrides.fields.push_back({name, type});
  overrides.declared.assign(overrides.fields.size(), true);

  std::optional<TableFile> first;
  if (!options.schema && !options.union_by_name && !list.schema)
    first = FirstWithRows(list, overrides, open);
  bool has_text = (options.schema && !list.schema) || (first && first->text() != nullptr);
  Schema schema;
  if (options.schema || list.schema || first) {
    schema = options.schema ? *options.schema : list.schema ? *list.schema : first->schema();
    if (first) PresentAnnotated(schema.fields);
  } else {
    RunAsTask(threads, list.is_remote ? kRemoteJobs : 0,
              [&] { schema = UnionOfAll(list, overrides, open, options.match_by, has_text); });
  }
  if (options.match_by == MatchBy::kName && !list.schema) ForgetIds(schema.fields);
  // That one file has no nulls in a column says nothing of the others.
  if (first && list.parts.size() > 1) std::ranges::for_each(schema.fields, AllowNulls);
  if (!options.schema) {
    AddKeys(list.keys, schema.fields);
    if (list.parts.size() > 1) ForgetCategories(schema.fields);
  }
  if (list.parts.size() > 1) ForgetPandasRange(schema.metadata);
  if (!options.types.empty()) ForgetPandasTypes(schema.metadata);
  std::vector<bool> declared(schema.fields.size(), options.schema.has_value());
  ColumnSlots slots(schema.fields, schema.fields.size());
  FieldMatcher in_keys(list.keys, schema.fields);
  for (const Field& override : overrides.fields) {
    const size_t slot = WithPlace([] { return "types"; },
                                  [&] {
                                    return slots.Add({&override.name, 1});
                                  });
    const size_t column = slots.columns()[slot].path[0];
    const bool is_key = in_keys.Find(column).has_value();
    is_key ? SetType(schema.fields[column], override.type)
           : Declare(override.type, schema.fields[column]);
    // Only one file was seen, and the others' values may fail where its own do not.
    AllowNulls(schema.fields[column]);
    declared[column] = true;
  }

  TableSchema table = Of(list, std::move(schema), std::move(declared));
  table.expected.has_all_columns = options.union_by_name && !options.schema;
  if (first && first->text() != nullptr)
    table.expected.precedent = PrecedentOf(first->text()->layout);
  table.has_text = has_text;
  table.first = std::move(first);
  return table;
}

TableSchema TableSchema::Of(const Listing& list, Schema schema, std::vector<bool> declared) {
  TableSchema table{std::move(schema), std::move(declared)};
  const std::vector<Field>& columns = table.schema.fields;
  table.expected.is_whole_schema = true;
  FieldMatcher in_keys(list.keys, columns);
  FieldMatcher in_listing(list.schema ? list.schema->fields : std::span<const Field>(), columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    table.listed.push_back(in_listing.Find(i));
    table.keys.push_back(in_keys.Find(i));
    if (table.keys.back()) continue;
    table.expected.fields.push_back(columns[i]);
    table.expected.declared.push_back(table.declared[i]);
  }
  table.fields.reserve(columns.size() + 3);
  table.fields.assign(columns.begin(), columns.end());
  table.fields.push_back({"_file", {TypeId::kString}, false});
  table.fields.push_back({"_row", {TypeId::kInt64}, false});
  table.fields.push_back({"_row_id", {TypeId::kUInt64}, false});
  return table;
}

}  // namespace lakesift
