#include "format/parquet/page.h"

#include <libdeflate.h>

#include "base/fail.h"

namespace lakesift::parquet {

StoredPage::StoredPage(const Bytes& bytes) : header(ParsePageHeader(bytes.span())) {
  if (header.total_size() > bytes.size()) {
    FailBadData("a page claims {} bytes, but only {} are there", header.total_size(), bytes.size());
  }
  body = bytes.Slice(header.header_size, header.stored_size);
}

void StoredPage::Verify(const ChunkTraits& chunk) const {
  if (chunk.verify_checksums && header.crc &&
      *header.crc != libdeflate_crc32(0, body.data(), body.size())) {
    FailBadData("the page's checksum does not match its bytes");
  }
}

size_t LikelyEnd(size_t body_size, uint64_t wanted, uint64_t total) {
  if (wanted >= total) return body_size;
  // The margin is for levels, and for values of uneven size.
  return body_size * wanted / total + body_size / 64 + 256;
}

}  // namespace lakesift::parquet
