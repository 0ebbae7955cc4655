#include "format/json/convert.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/terminal_text.h"
#include "column/builder.h"
#include "column/gather.h"
#include "column/type_traits.h"
#include "expr/functions/cast.h"
#include "format/json/key_index.h"
#include "format/json/quick_records.h"
#include "format/json/record_parser.h"
#include "format/type_guess.h"

namespace lakesift::json {
namespace {

// Nothing stands for a null, or a key that is missing.
using MaybeElement = std::optional<Element>;

MaybeElement UnlessNull(Element value) {
  return value.is_null() ? std::nullopt : MaybeElement(value);
}

// The record that is being converted.
struct Record {
  void Refuse(std::string reason) { faults.push_back({row, std::move(reason)}); }

  void RefuseKey(const std::string& name) {
    Refuse(
        fmt::format("the key '{}' is not in the schema, which was inferred from earlier rows; "
                    "declare a schema, name the columns that you need, or raise sample_rows",
                    Shortened(Printable(name), 60)));
  }

  bool wants_new_key() const { return new_key != nullptr && !*new_key; }

  RecordParser parser;
  std::vector<Fault>& faults;
  std::optional<std::string>* new_key;  // As in ConvertRequest.
  uint64_t row = 0;
};

// What a builder needs to know of its place in a column.
struct Target {
  Target Inside(const Field& child, bool is_named) const {
    return {child.type, is_named ? name + "." + child.name : name, origin, refuses_new_keys,
            record};
  }

  bool is_declared() const { return origin == TypeOrigin::kDeclaration; }

  void RefuseValue(Element value) const {
    std::string text;
    record.parser.AppendJson(value, text);
    record.Refuse(MisfitReason(name, text, type, origin));
  }

  const DataType& type;
  std::string name;
  TypeOrigin origin;
  bool refuses_new_keys;
  Record& record;
};

class Builder {
 public:
  virtual ~Builder() = default;
  // A value that does not fit becomes null, and a fault of the record.
  virtual void Append(MaybeElement value) = 0;
  virtual void Reserve(size_t /*rows*/) {}
  virtual Column Finish() = 0;
};

std::unique_ptr<Builder> MakeBuilder(const Target& target);

class FlatBuilder final : public Builder {
 public:
  explicit FlatBuilder(Target target)
      : target_(std::move(target)), family_(FamilyOf(target_.type)), values_(target_.type) {}

  void Append(MaybeElement value) override {
    if (value && TryAppend(*value)) return;
    if (value) target_.RefuseValue(*value);
    values_.AppendNull();
  }

  // For the keys of a map.
  bool TryAppendText(std::string_view text) {
    if (target_.type.id == TypeId::kString) {
      values_.AppendBytes(text);
      return true;
    }
    return TryAppendCast(std::string(text), TypeId::kString);
  }

  void Reserve(size_t rows) override { values_.Reserve(rows); }
  Column Finish() override { return std::move(values_).Finish(); }

 private:
  bool TryAppend(Element value) {
    const TypeId id = target_.type.id;
    if (value.type() == ElementType::STRING) {
      const std::string_view text = value.get_string().value_unsafe();
      if (const auto number = target_.record.parser.SpelledOut(value))
        return TryAppendSpelledOut(*number);
      const bool fits = target_.is_declared() || family_ == Family::kBytes ||
                        (IsTemporal(family_) && IsoKeepsMeaning(text, target_.type)) ||
                        (family_ == Family::kFloat && IsFloatWord(text));
      return fits && TryAppendText(text);
    }
    // Text takes any value, as its JSON.
    if (id == TypeId::kString) {
      std::string text;
      target_.record.parser.AppendJson(value, text);
      return TryAppendText(text);
    }
    switch (value.type()) {
      case ElementType::INT64: return TryAppendInteger(value.get_int64().value_unsafe());
      case ElementType::UINT64:
        return target_.is_declared() &&
               TryAppendCast(Int256(value.get_uint64().value_unsafe()), TypeId::kUInt64);
      case ElementType::DOUBLE: {
        const double real = value.get_double().value_unsafe();
        if (id == TypeId::kFloat64) values_.AppendFloat(real);
        // Beyond 2^53 the double may not be the number that was written.
        return id == TypeId::kFloat64 ||
               (IsNumeric() && (family_ == Family::kFloat || std::fabs(real) < 0x1p53) &&
                TryAppendCast(real, TypeId::kFloat64));
      }
      case ElementType::BOOL:
        return (id == TypeId::kBool || target_.is_declared()) &&
               TryAppendCast(Int256(value.get_bool().value_unsafe() ? 1 : 0), TypeId::kBool);
      default: return false;
    }
  }

  bool IsNumeric() const { return family_ == Family::kExact || family_ == Family::kFloat; }

  bool TryAppendInteger(int64_t value) {
    if (target_.type.id == TypeId::kInt64) {
      values_.AppendWhole(value);
      return true;
    }
    const bool fits = target_.is_declared() || family_ == Family::kExact ||
                      (family_ == Family::kFloat && TypeGuess::FitsDouble(value));
    return fits && TryAppendCast(Int256(value), TypeId::kInt64);
  }

  bool TryAppendSpelledOut(std::string_view number) {
    if (family_ != Family::kFloat)
      return (target_.is_declared() || family_ == Family::kBytes || family_ == Family::kExact) &&
             TryAppendText(number);
    return (target_.is_declared() || FitsInferredFloat(number)) && TryAppendText(number);
  }

  bool TryAppendCast(const Scalar& value, TypeId from) {
    const DataType source{from};
    if (!CanCast(source, target_.type)) return false;
    const auto cast = CastScalar(value, source, target_.type, CastMode::kExact);
    if (cast) values_.Append(*cast);
    return cast.has_value();
  }

  Target target_;
  Family family_;
  ColumnBuilder values_;
};

// The validity of a nested column, and the offsets of a list or a map.
class Nesting {
 public:
  Nesting() { *ends_.Extend<int32_t>(1) = 0; }

  void EndRow(bool is_valid, size_t items) {
    valid_.Append(is_valid);
    *ends_.Extend<int32_t>(1) = CheckedOffset(items_ += items);
  }

  Column Finish(const DataType& type, std::vector<Column> children) {
    Column column{.type = type, .length = valid_.size(), .children = std::move(children)};
    if (type.id != TypeId::kStruct) column.values = std::move(ends_);
    column.SetValidity(std::move(valid_));
    return column;
  }

 private:
  Bitmap valid_;
  Buffer ends_;
  size_t items_ = 0;
};

// Gives `value` as an array or an object. Anything else but a null is refused.
template <typename Container>
std::optional<Container> Open(MaybeElement value, const Target& target) {
  Container container;
  if (value && value->get(container) == simdjson::SUCCESS) return container;
  if (value) target.RefuseValue(*value);
  return std::nullopt;
}

class ListBuilder final : public Builder {
 public:
  explicit ListBuilder(Target target)
      : target_(std::move(target)),
        items_(MakeBuilder(target_.Inside(target_.type.children[0], false))) {}

  void Append(MaybeElement value) override {
    const auto list = Open<simdjson::dom::array>(value, target_);
    size_t count = 0;
    if (list) {
      for (const Element item : *list) {
        items_->Append(UnlessNull(item));
        ++count;
      }
    }
    nesting_.EndRow(list.has_value(), count);
  }

  Column Finish() override { return nesting_.Finish(target_.type, {items_->Finish()}); }

 private:
  Target target_;
  std::unique_ptr<Builder> items_;
  Nesting nesting_;
};

class MapBuilder final : public Builder {
 public:
  explicit MapBuilder(Target target)
      : target_(std::move(target)),
        entry_(target_.type.children[0].type),
        keys_(target_.Inside(entry_.children[0], false)),
        values_(MakeBuilder(target_.Inside(entry_.children[1], false))) {}

  void Append(MaybeElement value) override {
    const auto entries = Open<simdjson::dom::object>(value, target_);
    size_t count = 0;
    if (entries) {
      for (const auto [key, item] : *entries) {
        if (!keys_.TryAppendText(key)) {
          target_.record.Refuse(
              MisfitReason(target_.name, key, entry_.children[0].type, TypeOrigin::kDeclaration));
          continue;
        }
        values_->Append(UnlessNull(item));
        ++count;
      }
    }
    nesting_.EndRow(entries.has_value(), count);
  }

  Column Finish() override {
    Column entries{.type = entry_, .children = {keys_.Finish(), values_->Finish()}};
    entries.length = entries.children[0].length;
    return nesting_.Finish(target_.type, {entries});
  }

 private:
  Target target_;
  const DataType& entry_;
  FlatBuilder keys_;
  std::unique_ptr<Builder> values_;
  Nesting nesting_;
};

// The values of an object by the position of their fields. Of a repeated key the last counts.
class FieldValues {
 public:
  explicit FieldValues(std::span<const Field> fields) : values_(fields.size()) {
    for (const Field& field : fields) keys_.Add(field.name);
  }

  MaybeElement operator[](size_t field) const { return values_[field]; }

  // Returns a key that has a value and no field, if there is one.
  std::optional<std::string_view> Fill(const std::optional<simdjson::dom::object>& object) {
    std::fill(values_.begin(), values_.end(), std::nullopt);
    std::optional<std::string_view> new_key;
    if (!object) return new_key;
    for (const auto [key, value] : *object) {
      if (const auto field = keys_.Find(key)) {
        values_[*field] = UnlessNull(value);
      } else if (!value.is_null()) {
        new_key = key;
      }
    }
    return new_key;
  }

 private:
  KeyIndex keys_;
  std::vector<MaybeElement> values_;
};

class StructBuilder final : public Builder {
 public:
  explicit StructBuilder(Target target)
      : target_(std::move(target)), values_(target_.type.children) {
    for (const Field& field : target_.type.children)
      fields_.push_back(MakeBuilder(target_.Inside(field, true)));
  }

  void Append(MaybeElement value) override {
    const auto object = Open<simdjson::dom::object>(value, target_);
    const auto new_key = values_.Fill(object);
    if (new_key && target_.refuses_new_keys) {
      target_.record.RefuseKey(target_.name + "." + std::string(*new_key));
    } else if (new_key && !target_.is_declared() && target_.record.wants_new_key()) {
      *target_.record.new_key = target_.name + "." + std::string(*new_key);
    }
    for (size_t i = 0; i < fields_.size(); ++i) fields_[i]->Append(values_[i]);
    nesting_.EndRow(object.has_value(), 0);
  }

  void Reserve(size_t rows) override {
    for (const auto& field : fields_) field->Reserve(rows);
  }

  Column Finish() override {
    std::vector<Column> children;
    for (const auto& field : fields_) children.push_back(field->Finish());
    return nesting_.Finish(target_.type, std::move(children));
  }

 private:
  Target target_;
  FieldValues values_;
  std::vector<std::unique_ptr<Builder>> fields_;
  Nesting nesting_;
};

std::unique_ptr<Builder> MakeBuilder(const Target& target) {
  if (target.type.id == TypeId::kStruct) return std::make_unique<StructBuilder>(target);
  if (target.type.id == TypeId::kList) return std::make_unique<ListBuilder>(target);
  if (target.type.id == TypeId::kMap) return std::make_unique<MapBuilder>(target);
  if (IsNested(FamilyOf(target.type)))
    Fail(ErrorKind::kTypeMismatch, "cannot read column {} of a JSON file as {}", target.name,
         target.type.ToString());
  return std::make_unique<FlatBuilder>(target);
}

// One requested column: the structs on the way to it, and its builder.
class PathReader {
 public:
  PathReader(const TextLayout& layout, const FieldPath& path, size_t rows, Record& record)
      : path_(path) {
    const Field& root = layout.schema.fields[path[0]];
    const bool is_declared = layout.declared[path[0]];
    steps_.push_back({root.type, root.name, layout.OriginOf(path[0]),
                      layout.refuses_new_keys && !is_declared, record});
    for (const size_t field : std::span(path).subspan(1))
      steps_.push_back(steps_.back().Inside(steps_.back().type.children[field], true));
    builder_ = MakeBuilder(steps_.back());
    builder_->Reserve(rows);
  }

  void Append(const FieldValues& record) {
    MaybeElement value = record[path_[0]];
    for (size_t depth = 1; depth < path_.size(); ++depth) {
      const Target& parent = steps_[depth - 1];
      const auto object = Open<simdjson::dom::object>(std::exchange(value, std::nullopt), parent);
      if (!object) break;
      for (const auto [key, field] : *object) {
        if (key == parent.type.children[path_[depth]].name) value = UnlessNull(field);
      }
    }
    builder_->Append(value);
  }

  Column Finish() { return builder_->Finish(); }

 private:
  const FieldPath& path_;
  std::vector<Target> steps_;
  std::unique_ptr<Builder> builder_;
};

bool HasDecimal(const DataType& type) {
  return IsDecimal(type.id) ||
         std::any_of(type.children.begin(), type.children.end(),
                     [](const Field& child) { return HasDecimal(child.type); });
}

std::vector<Column> ConvertGenerally(const TextLayout& layout, const TextBlock& block,
                                     const ConvertRequest& request, std::vector<Fault>& faults) {
  const bool has_decimal = std::any_of(
      request.paths.begin(), request.paths.end(),
      [&](const FieldPath& path) { return HasDecimal(FieldAt(layout.schema.fields, path).type); });
  Record record{RecordParser(has_decimal), faults, request.new_key};
  std::vector<PathReader> readers;
  const size_t rows = request.rows.count();
  for (const FieldPath& path : request.paths) readers.emplace_back(layout, path, rows, record);
  FieldValues values(layout.schema.fields);
  const bool refuses_new_keys = layout.refuses_new_keys && request.wants_whole_records;

  request.rows.ForEachOffset([&](size_t offset) {
    record.row = request.rows.window().begin + offset;
    const RecordSpan& span = block.records[record.row];
    const auto object = span.is_malformed ? std::nullopt : record.parser.Parse(block.TextOf(span));
    if (!object)
      record.Refuse(span.is_malformed ? "the array is not closed, or bytes trail it"
                                      : record.parser.error());
    if (readers.empty() && !refuses_new_keys) return;
    if (const auto new_key = values.Fill(object); new_key && refuses_new_keys) {
      record.RefuseKey(std::string(*new_key));
    } else if (new_key && request.wants_whole_records && record.wants_new_key()) {
      *record.new_key = *new_key;
    }
    for (PathReader& reader : readers) reader.Append(values);
  });

  std::vector<Column> columns;
  for (PathReader& reader : readers) columns.push_back(reader.Finish());
  return columns;
}

}  // namespace

std::vector<Column> Convert(const TextLayout& layout, const TextBlock& block,
                            const ConvertRequest& request, std::vector<Fault>& faults) {
  // Once so many more records have been turned down than taken, the rest are not tried.
  constexpr size_t kMostExcess = 16;
  const std::unique_ptr<QuickRecords> quick = QuickRecords::For(layout, request);
  if (!quick) return ConvertGenerally(layout, block, request, faults);
  const uint64_t first = request.rows.window().begin;
  Bitmap is_left(request.rows.size(), false);
  uint32_t taken = 0;
  uint32_t left = 0;
  request.rows.ForEachOffset([&](size_t offset) {
    const RecordSpan& span = block.records[first + offset];
    const bool is_taken =
        !span.is_malformed && left < taken + kMostExcess && quick->Append(block.TextOf(span));
    if (!is_taken) is_left.Set(offset);
    ++(is_taken ? taken : left);
  });
  std::vector<Column> columns = quick->Finish();
  if (left == 0) return columns;

  const Selection rest(first, std::move(is_left));
  std::vector<Column> others = ConvertGenerally(
      layout, block, {request.paths, rest, request.wants_whole_records, request.new_key}, faults);
  if (taken == 0) return others;
  std::vector<RowRef> order;
  uint32_t next[2] = {};
  request.rows.ForEachOffset([&](size_t offset) {
    const uint32_t source = rest.mask().Get(offset) ? 1 : 0;
    order.push_back({source, next[source]++});
  });
  for (size_t i = 0; i < columns.size(); ++i) {
    const Column* const both[] = {&columns[i], &others[i]};
    columns[i] = Gather(columns[i].type, both, order);
  }
  return columns;
}

}  // namespace lakesift::json
