#include "format/arrow/batch.h"

#include "base/fail.h"
#include "column/gather.h"
#include "column/type_traits.h"

namespace lakesift::arrow {
namespace {

using Tag = ArrowTypeTag;

template <typename T>
std::vector<T> ItemsOf(const FlatTable& table, int slot) {
  const std::string_view bytes = table.Array(slot, sizeof(T));
  std::vector<T> items;
  for (size_t at = 0; at < bytes.size(); at += sizeof(T)) items.push_back(Load<T>(&bytes[at]));
  return items;
}

// But for the data of views.
size_t BuffersOf(const StoredField& field, const BatchLayout& batch) {
  switch (field.tag) {
    case Tag::kNull:
    case Tag::kRunEnds: return 0;
    case Tag::kStruct:
    case Tag::kFixedSizeList: return 1;
    case Tag::kUnion: return (field.is_dense ? 2 : 1) + (batch.unions_have_validity ? 1 : 0);
    case Tag::kBinary:
    case Tag::kUtf8:
    case Tag::kLargeBinary:
    case Tag::kLargeUtf8:
    case Tag::kListView:
    case Tag::kLargeListView: return 3;
    default: return 2;
  }
}

}  // namespace

BatchLayout BatchLayout::Of(const FlatTable& batch, ByteRange body, bool unions_have_validity) {
  BatchLayout layout{batch.Number<uint64_t>(0),
                     body.length,
                     Codec::kNone,
                     unions_have_validity,
                     ItemsOf<Node>(batch, 1),
                     ItemsOf<ByteRange>(batch, 2),
                     ItemsOf<uint64_t>(batch, 4)};
  if (const std::optional<FlatTable> compression = batch.Table(3)) {
    const auto codec = compression->Number<uint8_t>(0);
    if (codec > 1) Fail(ErrorKind::kUnsupported, "the compression {} is not supported", codec);
    layout.codec = codec == 0 ? Codec::kLz4Frame : Codec::kZstd;
  }
  const auto is_long = [](const Node& node) { return node.length > INT32_MAX; };
  if (layout.rows > INT32_MAX || std::ranges::any_of(layout.nodes, is_long))
    Fail(ErrorKind::kUnsupported, "a record batch has more than {} values", INT32_MAX);
  for (ByteRange& buffer : layout.buffers) {
    if (buffer.offset > body.length || buffer.length > body.length - buffer.offset)
      FailBadData("a buffer lies outside its record batch");
    buffer.offset += body.offset;
  }
  return layout;
}

void Place::Enter(const StoredField& field, const BatchLayout& batch, bool as_values) {
  const bool is_coded = field.dictionary_id && !as_values;
  ++node;
  buffer += is_coded ? 2 : BuffersOf(field, batch);
  if (!is_coded && (field.tag == Tag::kBinaryView || field.tag == Tag::kUtf8View)) {
    buffer += std::min<uint64_t>(
        view < batch.view_buffers.size() ? batch.view_buffers[view] : UINT32_MAX, UINT32_MAX);
    ++view;
  }
  if (node > batch.nodes.size() || buffer > batch.buffers.size())
    FailBadData("a record batch has fewer buffers than its schema needs");
}

void Place::Skip(const StoredField& field, const BatchLayout& batch, bool as_values) {
  Enter(field, batch, as_values);
  if (field.dictionary_id && !as_values) return;
  for (const StoredField& child : field.children) Skip(child, batch);
}

Dictionary::Dictionary(Column all) : entries(DecodedDeeply(std::move(all))) {
  if (entries.length > 0 && entries.null_count == 0 && !IsNested(FamilyOf(entries.type)))
    codable = std::make_shared<const Column>(entries);
}

Bytes Inflate(const Bytes& stored, Codec codec) {
  // Values are read in place, so they must be aligned.
  const auto aligned = [](const Bytes& bytes) {
    return reinterpret_cast<uintptr_t>(bytes.data()) % 8 == 0 ? bytes : Bytes::CopyOf(bytes.span());
  };
  if (codec == Codec::kNone || stored.empty()) return aligned(stored);
  ByteReader in(stored.span(), "a compressed buffer");
  const auto size = in.Read<int64_t>();
  if (size == -1) return aligned(stored.From(8));
  // No zstd block of 128 KiB takes less than four bytes.
  if (size < 0 || static_cast<uint64_t>(size) / 32768 > stored.size())
    FailBadData("a compressed buffer claims {} bytes", size);
  Buffer bytes(size);
  if (size > 0 && Decompress(codec, in.rest(), {bytes.data(), bytes.size()}) != bytes.size())
    FailBadData("a compressed buffer is shorter than it claims");
  return bytes;
}

}  // namespace lakesift::arrow
