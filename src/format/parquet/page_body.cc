#include "format/parquet/page_body.h"

#include <algorithm>

#include "base/fail.h"

namespace lakesift::parquet {

Codec CodecOf(int32_t parquet_codec) {
  switch (parquet_codec) {
    case 0: return Codec::kNone;
    case 1: return Codec::kSnappy;
    case 2: return Codec::kGzip;
    case 3: Fail(ErrorKind::kUnsupported, "LZO compression is not supported in Parquet files");
    case 4: return Codec::kBrotli;
    case 5: return Codec::kLz4Hadoop;
    case 6: return Codec::kZstd;
    case 7: return Codec::kLz4;
    default: Fail(ErrorKind::kUnsupported, "unknown compression codec number {}", parquet_codec);
  }
}

PageBody::PageBody(Bytes stored, Codec codec, size_t size, Counters& counters)
    : stored_(std::move(stored)),
      codec_(codec),
      size_(codec == Codec::kNone ? stored_.size() : size),
      expected_end_(size_),
      counters_(counters) {
  ready_ = stored_.span().first(codec == Codec::kNone ? size_ : 0);
}

void PageBody::Extend(uint64_t end) {
  if (end > size_) FailBadData("values run past the end of their page");
  const size_t wanted = ready_.empty() ? std::clamp<size_t>(expected_end_, end, size_) : size_;
  decompressed_.Resize(size_);
  const size_t produced =
      DecompressPrefix(codec_, stored_.span(), {decompressed_.data(), size_}, wanted);
  if (produced < wanted)
    FailBadData("a page decompresses to {} bytes, but its header says {}", produced, size_);
  counters_.Add(&Metrics::bytes_decompressed, produced);
  ready_ = {decompressed_.data(), produced};
}

}  // namespace lakesift::parquet
