#include "format/arrow/schema.h"

#include <charconv>

#include "base/fail.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"
#include "format/reader.h"

namespace lakesift::arrow {
namespace {

using Tag = ArrowTypeTag;

struct Layout {
  Tag tag;
  TypeId id;
  uint8_t width = 0;
};

// The types whose tag says all.
constexpr Layout kLayouts[] = {{Tag::kNull, TypeId::kNull},
                               {Tag::kBool, TypeId::kBool},
                               {Tag::kBinary, TypeId::kBinary, 4},
                               {Tag::kUtf8, TypeId::kString, 4},
                               {Tag::kLargeBinary, TypeId::kLargeBinary, 8},
                               {Tag::kLargeUtf8, TypeId::kLargeString, 8},
                               {Tag::kBinaryView, TypeId::kBinaryView, 16},
                               {Tag::kUtf8View, TypeId::kStringView, 16},
                               {Tag::kList, TypeId::kList, 4},
                               {Tag::kLargeList, TypeId::kLargeList, 8},
                               {Tag::kListView, TypeId::kListView, 4},
                               {Tag::kLargeListView, TypeId::kLargeListView, 8},
                               {Tag::kMap, TypeId::kMap, 4},
                               {Tag::kStruct, TypeId::kStruct},
                               {Tag::kUnion, TypeId::kSparseUnion},
                               {Tag::kRunEnds, TypeId::kStruct}};

DataType DecimalOf(const FlatTable& table) {
  const int step = std::countr_zero(table.Number<uint32_t>(2, 128) / 32) & 3;
  constexpr int32_t kMostDigits[] = {9, 18, 38, 76};
  DataType type{.id = static_cast<TypeId>(static_cast<int>(TypeId::kDecimal32) + step),
                .precision = table.Number<int32_t>(0),
                .scale = table.Number<int32_t>(1)};
  if (type.precision < 1 || type.precision > kMostDigits[step] || type.scale < -76 ||
      type.scale > 76)
    FailBadData("the type {} is not valid", type.ToString());
  return type;
}

// Of a type that has parameters.
DataType TypeOf(Tag tag, const FlatTable& table) {
  const auto unit = [&](uint16_t usual) {
    return static_cast<TimeUnit>(table.Number<uint16_t>(0, usual) & 3);
  };
  switch (tag) {
    case Tag::kInt: return {IntegerTypeOf(table)};
    case Tag::kFloat:
      return {
          static_cast<TypeId>(static_cast<int>(TypeId::kFloat16) + table.Number<uint16_t>(0) % 3)};
    case Tag::kDecimal: return DecimalOf(table);
    case Tag::kDate: return {table.Number<uint16_t>(0, 1) == 0 ? TypeId::kDate32 : TypeId::kDate64};
    case Tag::kTime:
      return {unit(1) > TimeUnit::kMilli ? TypeId::kTime64 : TypeId::kTime32, unit(1)};
    case Tag::kTimestamp:
      return {.id = TypeId::kTimestamp, .unit = unit(0), .timezone = std::string(table.String(1))};
    case Tag::kDuration: return {TypeId::kDuration, unit(1)};
    case Tag::kInterval: return {TypeId::kInterval};
    case Tag::kFixedBinary: return {.id = TypeId::kFixedBinary, .size = table.Number<int32_t>(0)};
    case Tag::kFixedSizeList: return {.id = TypeId::kFixedList, .size = table.Number<int32_t>(0)};
    default:
      Fail(ErrorKind::kUnsupported, "the Arrow type {} is not supported", static_cast<int>(tag));
  }
}

void CheckShape(const StoredField& stored) {
  const DataType& type = stored.type;
  const size_t count = type.children.size();
  bool is_valid = FamilyOf(type) == Family::kList ? count == 1 : count == 0;
  if (stored.tag == Tag::kStruct) is_valid = true;
  if (stored.tag == Tag::kUnion) is_valid = count > 0 && count == stored.type_codes.size();
  if (stored.tag == Tag::kRunEnds) is_valid = count == 2 && stored.children[0].tag == Tag::kInt;
  if (is_valid && stored.tag == Tag::kMap)
    is_valid = stored.children[0].tag == Tag::kStruct && stored.children[0].children.size() == 2;
  if (!is_valid || type.size < (type.id == TypeId::kFixedBinary ? 1 : 0) || !IsUtf8(type.timezone))
    FailBadData("its type is not valid");
}

class SchemaParser {
 public:
  explicit SchemaParser(size_t size) : bytes_left_(4 * size) {}

  void AddFields(const FlatTable& parent, int slot, size_t depth, std::vector<Field>& fields,
                 std::vector<StoredField>& stored) {
    if (depth > kMaxSchemaDepth)
      Fail(ErrorKind::kUnsupported, "types are nested more than {} deep", kMaxSchemaDepth);
    for (size_t i = 0; i < parent.Count(slot); ++i) {
      const FlatTable table = parent.Item(slot, i);
      Field& field = fields.emplace_back(Field{Text(table.String(kFieldName))});
      if (!IsUtf8(field.name)) FailBadData("a column's name is not valid UTF-8");
      stored.push_back(WithPlace([&] { return "column " + field.name; },
                                 [&] { return Parse(table, depth, field); }));
    }
  }

  Metadata MetadataOf(const FlatTable& table, int slot) {
    Metadata metadata;
    for (size_t i = 0; i < table.Count(slot); ++i)
      metadata.emplace_back(Text(table.Item(slot, i).String(0)),
                            Text(table.Item(slot, i).String(1)));
    return metadata;
  }

 private:
  // Tables that share their bytes could otherwise stand for far more than the file has.
  std::string Text(std::string_view text) {
    if (text.size() + 4 > bytes_left_) FailBadData("the parts of the schema overlap");
    bytes_left_ -= text.size() + 4;
    return std::string(text);
  }

  StoredField ParseType(const FlatTable& table, size_t depth) {
    StoredField stored{table.Number<Tag>(kTypeTag)};
    const std::optional<FlatTable> type = table.Table(kType);
    if (!type) FailBadData("it has no type");
    const auto* layout = std::ranges::find(kLayouts, stored.tag, &Layout::tag);
    const bool has_layout = layout != std::end(kLayouts);
    stored.type = has_layout ? DataType{layout->id} : TypeOf(stored.tag, *type);
    stored.width = has_layout ? layout->width : WidthOf(stored.type);
    if (stored.tag == Tag::kInterval) stored.width = size_t{4} << type->Number<uint16_t>(0) % 3;
    if (stored.tag == Tag::kMap) stored.type.ordered = type->Number<uint8_t>(0) != 0;
    AddFields(table, kChildren, depth + 1, stored.type.children, stored.children);
    if (stored.tag == Tag::kUnion) {
      stored.is_dense = type->Number<uint16_t>(0) != 0;
      const std::string_view codes = type->Array(1, 4);
      for (size_t i = 0; i < std::min<size_t>(stored.children.size(), 128); ++i)
        stored.type_codes += 4 * i < codes.size() ? codes[4 * i] : static_cast<char>(i);
      for (Field& member : stored.type.children) member.nullable = true;
    }
    CheckShape(stored);
    if (stored.tag == Tag::kRunEnds) stored.type = DataType(stored.type.children[1].type);
    return stored;
  }

  StoredField Parse(const FlatTable& table, size_t depth, Field& field) {
    StoredField stored = ParseType(table, depth);
    field.type = stored.type;
    field.nullable = table.Number<uint8_t>(kIsNullable) != 0 || stored.tag == Tag::kNull;
    field.metadata = MetadataOf(table, kMetadata);
    std::erase_if(field.metadata, [&](const auto& entry) {
      if (entry.first != "PARQUET:field_id") return false;
      int32_t id = -1;
      std::from_chars(entry.second.data(), entry.second.data() + entry.second.size(), id);
      if (id >= 0) field.id = id;
      return true;
    });
    const std::optional<FlatTable> encoding = table.Table(kDictionary);
    if (!encoding) return stored;
    stored.dictionary_id = encoding->Number<int64_t>(0);
    if (const auto index = encoding->Table(1)) stored.index = IntegerTypeOf(*index);
    const Family family = FamilyOf(field.type);
    if (IsNested(family) || family == Family::kNull || field.type.id == TypeId::kDictionary)
      return stored;
    field.type = DictionaryType(field.type, stored.index);
    field.type.ordered = encoding->Number<uint8_t>(2) != 0;
    return stored;
  }

  size_t bytes_left_;
};

}  // namespace

FileSchema ParseSchema(const FlatTable& schema, size_t size) {
  if (schema.Number<uint16_t>(0) != 0)
    Fail(ErrorKind::kUnsupported, "big-endian Arrow data is not supported");
  SchemaParser parser(size);
  FileSchema file;
  parser.AddFields(schema, 1, 0, file.schema.fields, file.stored);
  file.schema.metadata = parser.MetadataOf(schema, 2);
  return file;
}

}  // namespace lakesift::arrow
