#include "format/parquet/parquet_file.h"

#include <algorithm>

#include "base/fail.h"
#include "format/parquet/describe.h"
#include "format/parquet/field_reader.h"
#include "format/parquet/statistics.h"

namespace lakesift::parquet {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr std::string_view kEncryptedMagic = "PARE";
// The footer's length, then the magic.
constexpr uint64_t kTrailerSize = 8;

bool Recognises(const FileTail& tail) {
  return tail.bytes.text().ends_with(kMagic) || tail.bytes.text().ends_with(kEncryptedMagic);
}

Resumable<std::shared_ptr<const FileReader>> Open(FileTail tail, OpenOptions options) {
  if (tail.file_size == 0) FailBadData("the file is empty");
  if (!Recognises(tail) || tail.file_size < kMagic.size() + kTrailerSize) {
    const ByteRange head_range{0, std::min<uint64_t>(tail.file_size, kMagic.size())};
    const std::vector<Bytes> head = co_await Fetch(head_range);
    if (head[0].text() == kMagic)
      FailBadData("the Parquet file has no footer: it is truncated, or still being written");
    FailBadData("not a Parquet file: it neither starts nor ends with \"{}\"", kMagic);
  }
  const uint64_t size = TailSize(tail.bytes.span());
  if (size + kMagic.size() > tail.file_size) {
    FailBadData(
        "the Parquet footer claims {} bytes, but the file has {}: it is truncated or damaged", size,
        tail.file_size);
  }
  if (size > tail.bytes.size()) co_await FetchInto({tail.file_size - size, size}, tail.bytes);
  co_return std::make_shared<const ParquetFile>(tail, options);
}

Footer ParseFooter(const FileTail& tail) {
  const uint64_t size = TailSize(tail.bytes.span());
  return {tail.bytes.Slice(tail.bytes.size() - size, size - kTrailerSize), tail.file_size - size};
}

class RowGroupReader final : public SegmentReader {
 public:
  RowGroupReader(const ParquetFile& file, size_t row_group, const ReadContext& context)
      : file_(file), row_group_(row_group), context_(context) {}

  std::unique_ptr<ColumnReader> OpenColumn(const FieldPath& path) override {
    return std::make_unique<FieldReader>(file_, row_group_, path, context_);
  }

 private:
  const ParquetFile& file_;
  size_t row_group_;
  const ReadContext& context_;
};

}  // namespace

const Format kFormat = {"parquet", ".parquet", Recognises, Open};

uint64_t TailSize(std::span<const uint8_t> tail) {
  if (tail.size() < kTrailerSize)
    Fail(ErrorKind::kInvalidArgument, "the last {} bytes of the file are needed, not {}",
         kTrailerSize, tail.size());
  if (AsText(tail).ends_with(kEncryptedMagic))
    Fail(ErrorKind::kUnsupported, "the Parquet file is encrypted, and lakesift cannot decrypt it");
  if (!AsText(tail).ends_with(kMagic))
    FailBadData("not the end of a Parquet file: the last bytes are not \"{}\"", kMagic);
  return Load<uint32_t>(tail.last(kTrailerSize).data()) + kTrailerSize;
}

ParquetFile::ParquetFile(const FileTail& tail, const OpenOptions& options)
    : footer_(ParseFooter(tail)),
      schema_(BuildSchema(footer_, options)),
      verify_checksums_(options.verify_checksums) {}

Bounds ParquetFile::BoundsOf(size_t segment, const FieldPath& path) const {
  const Node& node = schema_.NodeAt(path);
  // A leaf's null count says little about the struct or list above it.
  if (!node.children.empty()) return {.may_have_null = node.levels.definition > 0};
  return StatisticsJudge(footer_, schema_, node.first_leaf)
      .OfChunk(footer_.Chunk(segment, node.first_leaf), segments()[segment].rows);
}

Resumable<std::unique_ptr<SegmentReader>> ParquetFile::OpenSegment(
    size_t segment, const ReadContext& context) const {
  co_return std::make_unique<RowGroupReader>(*this, segment, context);
}

Resumable<std::string> ParquetFile::Describe() const { co_return DescribeFile(*this); }

std::optional<std::vector<std::string>> ParquetFile::RewriteAdvice() const {
  return RewriteAdviceFor(*this);
}

ByteRange ParquetFile::BloomFilterRange(const ChunkMetadata& chunk) const {
  const uint64_t offset = chunk.bloom_offset.value();
  if (chunk.bloom_length > 0) return {offset, chunk.bloom_length};
  std::call_once(landmarks_listed_, [&] {
    landmarks_ = {footer_.data_end()};
    for (size_t group = 0; group < segments().size(); ++group) {
      for (size_t leaf = 0; leaf < schema_.leaves.size(); ++leaf) {
        const ChunkMetadata other = footer_.Chunk(group, leaf);
        landmarks_.insert(landmarks_.end(),
                          {other.pages.offset, other.offset_index.offset, other.column_index.offset,
                           other.bloom_offset.value_or(0)});
      }
    }
    std::sort(landmarks_.begin(), landmarks_.end());
  });
  const uint64_t end = *std::upper_bound(landmarks_.begin(), landmarks_.end(), offset);
  // In a file of unknown size, all that is sure to follow the last filter is a footer's worth.
  return {offset, end < kUnknownSize / 2 ? end - offset : footer_.size()};
}

}  // namespace lakesift::parquet
