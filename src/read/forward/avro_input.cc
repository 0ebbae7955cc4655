#include "read/forward/avro_input.h"

#include "base/text.h"
#include "read/forward/text_input.h"

namespace lakesift {
namespace {

constexpr size_t kFirstHeaderBytes = size_t{16} << 10;
constexpr size_t kMostHeaderBytes = size_t{64} << 20;

}  // namespace

AvroStart AvroStart::Read(ByteStream& stream, std::optional<uint64_t> size) {
  Buffer head;
  std::optional<avro::Header> header;
  for (size_t wanted = kFirstHeaderBytes; !header; wanted *= 2) {
    if (wanted > kMostHeaderBytes)
      Fail(ErrorKind::kUnsupported, "the Avro header is longer than {}",
           FormatBytes(kMostHeaderBytes));
    const bool has_more = Fill(stream, head, wanted);
    header = avro::Header::Parse({head.data(), head.size()});
    if (!header && !has_more) FailBadData("the Avro header is cut short");
  }
  AvroStart start{std::make_shared<const avro::Header>(std::move(*header))};
  const uint64_t offset = start.header->size;
  if (!size) return start;
  if (*size == offset) return {start.header, 0, true};
  Fill(stream, head, offset + avro::kMostBlockStartBytes);
  const auto first =
      WithPlace([&] { return AvroBlockAt(offset); },
                [&] {
                  return avro::BlockStart::Parse({head.data() + offset, head.size() - offset});
                });
  start.rows = static_cast<uint64_t>(UInt128{first.rows} * (*size - offset) / first.whole_size());
  start.rows_are_exact = first.whole_size() == *size - offset;
  return start;
}

void AvroCutter::ReadAhead(size_t size) {
  if (uncut_.size() >= size || !stream_) return;
  Buffer buffer;
  buffer.Append(uncut_.data(), uncut_.size());
  // In steps, since a damaged block may claim far more than the file has.
  while (stream_ && buffer.size() < size) {
    if (!Fill(*stream_, buffer, std::min(size, 4 * buffer.size()) + spare_bytes_, true))
      stream_.reset();
  }
  uncut_ = std::move(buffer);
}

std::optional<StoredBlock> AvroCutter::Next() {
  ReadAhead(avro::kMostBlockStartBytes);
  if (uncut_.empty()) return std::nullopt;
  return WithPlace([&] { return AvroBlockAt(offset_); },
                   [&] {
                     const auto start = avro::BlockStart::Parse(uncut_.span());
                     ReadAhead(start.whole_size());
                     StoredBlock block{{offset_, start.whole_size()},
                                       start.rows,
                                       avro::DataOfBlock(header_.sync, start, uncut_)};
                     uncut_ = uncut_.From(block.bytes.length);
                     offset_ = block.bytes.end();
                     return block;
                   });
}

std::string AvroBlockAt(uint64_t offset) { return fmt::format("block at byte {}", offset); }

}  // namespace lakesift
