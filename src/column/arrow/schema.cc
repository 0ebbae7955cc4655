#include <charconv>

#include "base/buffer.h"
#include "base/fail.h"
#include "column/arrow/import.h"
#include "column/arrow/node.h"
#include "column/type_traits.h"
#include "column/unreadable.h"
#include "lakesift/types.h"

namespace lakesift {
namespace {

constexpr std::string_view kUnitLetters = "smun";
// The metadata key under which Arrow's libraries keep a field id.
constexpr std::string_view kFieldIdKey = "PARQUET:field_id";

struct ExportedSchema : ArrowNode<ArrowSchema> {
  std::string format;
  std::string name;
  std::string metadata;
};

std::string UnionFormat(size_t members) {
  std::string format(TraitsOf(TypeId::kSparseUnion).arrow_format);
  for (size_t code = 0; code < members; ++code)
    format += fmt::format("{}{}", code > 0 ? "," : "", code);
  return format;
}

std::string FormatOf(const DataType& type) {
  if (type.id == TypeId::kSparseUnion) return UnionFormat(type.children.size());
  const std::string_view base =
      TraitsOf(type.id == TypeId::kDictionary ? type.index : type.id).arrow_format;
  const char unit = kUnitLetters[static_cast<size_t>(type.unit)];
  if (type.id == TypeId::kDecimal128) return fmt::format("d:{},{}", type.precision, type.scale);
  if (IsDecimal(type.id))
    return fmt::format("d:{},{},{}", type.precision, type.scale, 8 * WidthOf(type));
  if (base == "ts") return fmt::format("ts{}:{}", unit, type.timezone);
  if (base == "tt" || base == "tD") return fmt::format("{}{}", base, unit);
  return base.ends_with(':') ? fmt::format("{}{}", base, type.size) : std::string(base);
}

std::string EncodeMetadata(const Metadata& metadata) {
  std::string encoded;
  const auto append_count = [&](size_t count) {
    encoded.append(sizeof(int32_t), '\0');
    Store(encoded.data() + encoded.size() - sizeof(int32_t), static_cast<int32_t>(count));
  };
  if (!metadata.empty()) append_count(metadata.size());
  for (const auto& [key, value] : metadata) {
    append_count(key.size());
    encoded += key;
    append_count(value.size());
    encoded += value;
  }
  return encoded;
}

void ExportField(const Field& field, const std::vector<Field>& children, ArrowSchema* out) {
  auto schema = std::make_unique<ExportedSchema>();
  schema->format = FormatOf(field.type);
  schema->name = field.name;
  Metadata metadata = field.metadata;
  if (field.id) metadata.emplace_back(kFieldIdKey, std::to_string(*field.id));
  schema->metadata = EncodeMetadata(metadata);

  const bool is_dictionary = field.type.id == TypeId::kDictionary;
  if (!is_dictionary) schema->MakeChildren(children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    ExportField(children[i], children[i].type.children,
                is_dictionary ? &schema->dictionary : &schema->children[i]);
  }
  *out = {};
  out->format = schema->format.c_str();
  out->name = schema->name.c_str();
  out->metadata = metadata.empty() ? nullptr : schema->metadata.data();
  if (field.nullable) out->flags |= ARROW_FLAG_NULLABLE;
  if (field.type.ordered)
    out->flags |= is_dictionary ? ARROW_FLAG_DICTIONARY_ORDERED : ARROW_FLAG_MAP_KEYS_SORTED;
  HandOver(std::move(schema), out);
}

// Reads a number and the comma after it.
int32_t TakeNumber(std::string_view& text, int32_t otherwise = 0) {
  const char* end = std::from_chars(text.data(), text.data() + text.size(), otherwise).ptr;
  text.remove_prefix(std::min<size_t>(end - text.data() + 1, text.size()));
  return otherwise;
}

std::optional<DataType> ParseFormat(std::string_view format, size_t children) {
  if (children > 0 && format == UnionFormat(children)) return DataType{TypeId::kSparseUnion};
  if (format == TraitsOf(TypeId::kInterval).arrow_format) return DataType{TypeId::kInterval};
  for (uint8_t i = 0; i < static_cast<uint8_t>(TypeId::kDictionary); ++i) {
    DataType type{static_cast<TypeId>(i)};
    const std::string_view base = TraitsOf(type.id).arrow_format;
    if (!format.starts_with(base)) continue;
    std::string_view rest = format.substr(base.size());
    if (IsDecimal(type.id)) {
      type.precision = TakeNumber(rest);
      type.scale = TakeNumber(rest);
      if (TakeNumber(rest, 128) != static_cast<int32_t>(8 * WidthOf(type))) continue;
    } else if (base.ends_with(':')) {
      type.size = TakeNumber(rest);
    } else if (base.size() == 2 && base[0] == 't') {
      if (rest.empty() || kUnitLetters.find(rest[0]) == std::string_view::npos) continue;
      type.unit = static_cast<TimeUnit>(kUnitLetters.find(rest[0]));
      if (type.id == TypeId::kTime32 && type.unit > TimeUnit::kMilli) continue;
      type.timezone = rest.substr(std::min<size_t>(2, rest.size()));
    } else if (!rest.empty()) {
      continue;
    }
    return type;
  }
  return std::nullopt;
}

Metadata DecodeMetadata(const char* encoded) {
  const auto take_count = [&] {
    encoded += sizeof(int32_t);
    return static_cast<size_t>(Load<int32_t>(encoded - sizeof(int32_t)));
  };
  Metadata metadata(encoded == nullptr ? 0 : take_count());
  for (auto& [key, value] : metadata) {
    for (std::string* text : {&key, &value}) {
      const size_t size = take_count();
      text->assign(encoded, size);
      encoded += size;
    }
  }
  return metadata;
}

Field ImportField(const ArrowSchema& schema) {
  Field field{schema.name != nullptr ? schema.name : ""};
  const auto unsupported = [&](const std::string& reason) {
    field.type = {};
    MarkUnreadable(field, Error(ErrorKind::kUnsupported, reason));
    return field;
  };
  std::optional<DataType> type = ParseFormat(schema.format, schema.n_children);
  if (!type)
    return unsupported(
        fmt::format("the Arrow type with the format '{}' is not supported", schema.format));
  field.type = std::move(*type);
  field.nullable = (schema.flags & ARROW_FLAG_NULLABLE) != 0;
  for (auto& entry : DecodeMetadata(schema.metadata)) {
    std::string_view value = entry.second;
    if (entry.first != kFieldIdKey) {
      field.metadata.push_back(std::move(entry));
    } else if (const int32_t id = TakeNumber(value, -1); id >= 0) {
      field.id = id;
    }
  }
  for (int64_t i = 0; i < schema.n_children; ++i)
    field.type.children.push_back(ImportField(*schema.children[i]));
  if (schema.dictionary != nullptr) {
    const Field values = ImportField(*schema.dictionary);
    if (const auto why = WhyUnreadable(values)) return unsupported(why->what());
    field.type = DictionaryType(values.type, field.type.id);
    if (IsNested(FamilyOf(field.type)))
      return unsupported("dictionaries of nested values are not supported");
  }
  field.type.ordered =
      (schema.flags & (ARROW_FLAG_DICTIONARY_ORDERED | ARROW_FLAG_MAP_KEYS_SORTED)) != 0;
  return field;
}

// A schema that lakesift exported may carry the mark of an unreadable field, under the null type.
bool HasUnsupportedType(const ArrowSchema& schema, const Field& imported) {
  if (imported.type.id == TypeId::kNull) return std::string_view(schema.format) != "n";
  for (int64_t i = 0; i < schema.n_children; ++i) {
    if (HasUnsupportedType(*schema.children[i], imported.type.children[i])) return true;
  }
  return false;
}

}  // namespace

void Schema::Export(ArrowSchema* out) const {
  ExportField({.type = {TypeId::kStruct}, .nullable = false, .metadata = metadata}, fields, out);
}

Schema Schema::Import(const ArrowSchema& schema) {
  Schema imported = ImportStreamSchema(schema);
  for (int64_t i = 0; i < schema.n_children; ++i) {
    if (HasUnsupportedType(*schema.children[i], imported.fields[i]))
      CheckReadable(imported.fields[i]);
  }
  return imported;
}

Schema ImportStreamSchema(const ArrowSchema& schema) {
  Field root = ImportField(schema);
  if (root.type.id != TypeId::kStruct) {
    Fail(ErrorKind::kInvalidArgument, "a schema must be a struct of columns, not {}",
         root.type.ToString());
  }
  return {std::move(root.type.children), std::move(root.metadata)};
}

}  // namespace lakesift
