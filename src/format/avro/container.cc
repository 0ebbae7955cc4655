#include "format/avro/container.h"

#include <libdeflate.h>

#include <algorithm>

#include "base/byte_reader.h"
#include "base/text.h"
#include "codec/unsized.h"
#include "column/text/utf8.h"
#include "format/java_time.h"

namespace lakesift::avro {
namespace {

// Reads a header that may go on past the bytes at hand. From there on, all is zero or empty.
class HeaderCursor {
 public:
  explicit HeaderCursor(std::span<const uint8_t> bytes) : in_(bytes, "the Avro header") {}

  bool ran_out() const { return ran_out_; }
  size_t remaining() const { return in_.remaining(); }

  // At least a sync marker follows any number.
  int64_t Long() { return Has(kSyncBytes) ? in_.ReadZigZag() : 0; }
  std::string Take(uint64_t size) { return Has(size) ? std::string(AsText(in_.Take(size))) : ""; }

  std::string Text() {
    const int64_t size = Long();
    if (size < 0) FailBadData("the Avro header is damaged");
    return Take(size);
  }

 private:
  bool Has(uint64_t size) { return !(ran_out_ |= size > in_.remaining()); }

  ByteReader in_;
  bool ran_out_ = false;
};

Codec CodecNamed(const std::string& name) {
  static constexpr std::pair<std::string_view, Codec> kCodecs[] = {
      {"null", Codec::kNone},      {"deflate", Codec::kDeflate}, {"snappy", Codec::kSnappy},
      {"zstandard", Codec::kZstd}, {"bzip2", Codec::kBzip2},     {"xz", Codec::kXz}};
  for (const auto& [known, codec] : kCodecs) {
    if (name == known) return codec;
  }
  Fail(ErrorKind::kUnsupported, "the Avro codec '{}' is not supported", name);
}

}  // namespace

std::optional<StoredHeader> StoredHeader::Parse(std::span<const uint8_t> start) {
  if (!AsText(start).starts_with(kMagic))
    FailBadData("this is not an Avro file: it does not start with 'Obj'");
  HeaderCursor in(start.subspan(kMagic.size()));
  Metadata entries;
  for (int64_t count = in.Long(); count != 0; count = in.Long()) {
    // A negative count is followed by a size in bytes.
    if (count < 0) in.Long();
    for (; count != 0 && !in.ran_out(); count += count < 0 ? 1 : -1) {
      std::string key = in.Text();
      entries.emplace_back(std::move(key), in.Text());
    }
  }
  StoredHeader header{.sync = in.Take(kSyncBytes), .size = start.size() - in.remaining()};
  if (in.ran_out()) return std::nullopt;

  const auto schema = std::ranges::find(entries, "avro.schema", &Metadata::value_type::first);
  if (schema == entries.end()) FailBadData("the Avro header has no schema");
  header.schema = std::move(schema->second);
  for (auto& [key, value] : entries) {
    if (key == "avro.codec") header.codec = CodecNamed(value);
    if (!key.starts_with("avro.") && IsUtf8(key) && IsUtf8(value))
      header.metadata.emplace_back(std::move(key), std::move(value));
  }
  return header;
}

std::optional<Header> Header::Parse(std::span<const uint8_t> start) {
  std::optional<StoredHeader> stored = StoredHeader::Parse(start);
  if (!stored) return std::nullopt;
  Header header{ParseSchema(stored->schema),
                {.metadata = std::move(stored->metadata)},
                stored->codec,
                std::move(stored->sync),
                stored->size};
  header.schema.fields = header.root.field.type.children;
  ApplyCalendar(
      std::make_shared<const LegacyCalendar>(LegacyCalendar::TakeFrom(header.schema.metadata)),
      header.root);
  return header;
}

BlockStart BlockStart::Parse(std::span<const uint8_t> bytes) {
  ByteReader in(bytes, "the block");
  const int64_t rows = in.ReadZigZag();
  const int64_t size = in.ReadZigZag();
  if (rows < 0 || rows > INT32_MAX || size < 0)
    FailBadData("it claims {} records in {} bytes", rows, size);
  if (static_cast<uint64_t>(size) > kMaxBlockBytes)
    Fail(ErrorKind::kUnsupported, "it is larger than {}", FormatBytes(kMaxBlockBytes));
  return {static_cast<uint64_t>(rows), static_cast<uint64_t>(size), bytes.size() - in.remaining()};
}

Bytes DataOfBlock(std::string_view sync, const BlockStart& start, const Bytes& bytes) {
  if (bytes.size() < start.whole_size()) FailBadData("the file is cut short");
  if (bytes.text().substr(start.whole_size() - kSyncBytes, kSyncBytes) != sync)
    FailBadData("it does not end in the file's sync marker");
  return bytes.Slice(start.own_size, start.data_size);
}

Bytes DecompressBlock(Codec codec, const Bytes& data) {
  if (codec == Codec::kNone) return data;
  if (codec != Codec::kSnappy) return DecompressUnsized(codec, data.span(), kMaxBlockBytes);
  if (data.size() < sizeof(uint32_t)) FailBadData("the snappy data is damaged");
  const size_t size = data.size() - sizeof(uint32_t);
  Buffer records = DecompressUnsized(codec, data.span().first(size), kMaxBlockBytes);
  if (libdeflate_crc32(0, records.data(), records.size()) !=
      LoadBigEndian<uint32_t>(data.data() + size))
    FailBadData("the snappy data does not match its checksum");
  return records;
}

}  // namespace lakesift::avro
