#include "format/parquet/stored_arrow_schema.h"

#include <array>
#include <optional>

#include "base/buffer.h"
#include "base/fail.h"
#include "column/annotations.h"
#include "column/text/utf8.h"
#include "column/type_traits.h"
#include "format/flat_table.h"

namespace lakesift::parquet {
namespace {

std::string DecodeBase64(std::string_view text) {
  static constexpr auto kValues = [] {
    constexpr std::string_view kAlphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<uint8_t, 256> values{};
    for (size_t i = 0; i < kAlphabet.size(); ++i) values[kAlphabet[i]] = i;
    return values;
  }();
  std::string bytes(text.size() / 4 * 3, '\0');
  for (size_t group = 0; group < text.size() / 4; ++group) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 4; ++i)
      bits = bits << 6 | kValues[static_cast<uint8_t>(text[4 * group + i])];
    for (size_t i = 0; i < 3; ++i) bytes[3 * group + i] = static_cast<char>(bits >> (16 - 8 * i));
  }
  return bytes;
}

using enum ArrowTypeTag;

struct LayoutChange {
  ArrowTypeTag tag;
  TypeId from;
  TypeId to;
};

constexpr LayoutChange kLayoutChanges[] = {
    {kLargeBinary, TypeId::kBinary, TypeId::kLargeBinary},
    {kBinaryView, TypeId::kBinary, TypeId::kBinaryView},
    {kLargeUtf8, TypeId::kString, TypeId::kLargeString},
    {kUtf8View, TypeId::kString, TypeId::kStringView},
    {kLargeList, TypeId::kList, TypeId::kLargeList},
    {kListView, TypeId::kList, TypeId::kListView},
    {kLargeListView, TypeId::kList, TypeId::kLargeListView},
};

void ApplyDecimalWidth(int32_t bits, DataType& type) {
  if (bits == 32 && type.precision <= 9) type.id = TypeId::kDecimal32;
  if (bits == 64 && type.precision <= 18) type.id = TypeId::kDecimal64;
  if (bits == 256) type.id = TypeId::kDecimal256;
}

void ApplyType(ArrowTypeTag tag, const FlatTable& stored, DataType& type) {
  for (const LayoutChange& change : kLayoutChanges) {
    if (tag == change.tag && type.id == change.from) type.id = change.to;
  }
  if (tag == kDecimal && IsDecimal(type.id))
    ApplyDecimalWidth(stored.Number<int32_t>(2, 128), type);
  if (tag == kMap && type.id == TypeId::kMap) type.ordered = stored.Number<uint8_t>(0) != 0;
  if (tag == kTimestamp && !type.timezone.empty() && !stored.String(1).empty() &&
      IsUtf8(stored.String(1))) {
    type.timezone = stored.String(1);
  }
  if (tag == kDuration && type.id == TypeId::kInt64) {
    type = {TypeId::kDuration, static_cast<TimeUnit>(stored.Number<uint16_t>(0, 1) & 3)};
  }
  if (tag == kFixedSizeList && type.id == TypeId::kList && stored.Number<int32_t>(0) >= 0) {
    type.id = TypeId::kFixedList;
    type.size = stored.Number<int32_t>(0);
  }
}

// As in pyarrow, only strings and binaries come back as dictionaries.
void ApplyDictionary(const FlatTable& encoding, DataType& type) {
  if (type.id != TypeId::kString && type.id != TypeId::kBinary) return;
  const std::optional<FlatTable> stored = encoding.Table(1);
  const TypeId index = stored ? IntegerTypeOf(*stored) : TypeId::kInt32;
  type = DictionaryType(type, index);
  type.ordered = encoding.Number<uint8_t>(2) != 0;
}

void ApplyFields(const FlatTable& parent, int slot, std::vector<Field>& fields);

void ApplyField(const FlatTable& stored, Field& field) {
  ApplyFields(stored, kChildren, field.type.children);
  if (const auto encoding = stored.Table(kDictionary)) {
    ApplyDictionary(*encoding, field.type);
  } else if (const auto type = stored.Table(kType)) {
    ApplyType(stored.Number<ArrowTypeTag>(kTypeTag), *type, field.type);
  }
  // Real metadata is small; many entries that share their bytes could claim far more than the file.
  constexpr size_t kMostEntries = 256;
  // The annotation of a geometry is the better witness.
  const bool is_geometry = IsOpaque(field);
  for (size_t i = 0; i < std::min(stored.Count(kMetadata), kMostEntries); ++i) {
    const FlatTable entry = stored.Item(kMetadata, i);
    const std::string_view key = entry.String(0);
    if (is_geometry && key.starts_with("ARROW:extension:")) continue;
    std::erase_if(field.metadata, [&](const auto& old) { return old.first == key; });
    if (key != "PARQUET:field_id") field.metadata.emplace_back(key, entry.String(1));
  }
}

void ApplyFields(const FlatTable& parent, int slot, std::vector<Field>& fields) {
  if (fields.empty() || parent.Count(slot) != fields.size()) return;
  for (size_t i = 0; i < fields.size(); ++i) ApplyField(parent.Item(slot, i), fields[i]);
}

}  // namespace

void ApplyStoredArrowSchema(std::string_view base64, std::vector<Field>& fields) {
  const std::string message = DecodeBase64(base64);
  // The message is led by its length and, since Arrow 0.15, by a marker before that.
  const size_t lead = message.starts_with("\xFF\xFF\xFF\xFF") ? 8 : 4;
  try {
    if (const auto schema = FlatTable(message, lead).Table(2)) ApplyFields(*schema, 1, fields);
  } catch (const Error&) {
    // It is only a hint: the file reads correctly without the rest.
  }
}

}  // namespace lakesift::parquet
