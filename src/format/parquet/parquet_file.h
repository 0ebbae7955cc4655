#pragma once

#include <mutex>
#include <span>

#include "format/parquet/schema.h"
#include "format/reader.h"

namespace lakesift::parquet {

extern const Format kFormat;

// How many of a file's last bytes hold its footer, from 8 or more of them. Throws an Error that
// says why, if they are not the end of a Parquet file that can be read.
uint64_t TailSize(std::span<const uint8_t> tail);

class ParquetFile final : public FileReader {
 public:
  // For a FileTail whose file's size is not known.
  static constexpr uint64_t kUnknownSize = uint64_t{1} << 62;

  // `tail` must hold the whole footer.
  ParquetFile(const FileTail& tail, const OpenOptions& options);

  const Schema& schema() const override { return schema_.arrow; }
  std::span<const SegmentInfo> segments() const override { return footer_.row_groups(); }
  std::string_view segment_noun() const override { return "row group"; }
  Bounds BoundsOf(size_t segment, const FieldPath& path) const override;
  Resumable<std::unique_ptr<SegmentReader>> OpenSegment(size_t segment,
                                                        const ReadContext& context) const override;
  Resumable<std::string> Describe() const override;
  std::optional<std::vector<std::string>> RewriteAdvice() const override;

  const Footer& footer() const { return footer_; }
  const FileSchema& file_schema() const { return schema_; }
  bool verifies_checksums() const { return verify_checksums_; }

  // Holds the chunk's bloom filter; and, if the footer omits its length, what follows up to the
  // next thing that the footer knows of. Requires a chunk that has one.
  ByteRange BloomFilterRange(const ChunkMetadata& chunk) const;

 private:
  Footer footer_;
  FileSchema schema_;
  bool verify_checksums_;

  mutable std::once_flag landmarks_listed_;
  mutable std::vector<uint64_t> landmarks_;  // Where chunks, indexes and bloom filters start.
};

}  // namespace lakesift::parquet
