#pragma once

#include "base/counters.h"
#include "format/parquet/page_body.h"
#include "format/parquet/page_header.h"
#include "format/parquet/schema.h"

namespace lakesift::parquet {

// What all pages of a column chunk share.
struct ChunkTraits {
  const Leaf& leaf;
  Codec codec;
  bool verify_checksums;
  Counters& counters;
};

// A page as it lies in the file.
struct StoredPage {
  // `bytes` starts with the page. Throws if it does not hold all of it.
  explicit StoredPage(const Bytes& bytes);

  // Throws if checksums are being verified and this one is wrong.
  void Verify(const ChunkTraits& chunk) const;

  PageHeader header;
  Bytes body;
};

// How far into a body of PLAIN values the first `wanted` of `total` probably reach.
size_t LikelyEnd(size_t body_size, uint64_t wanted, uint64_t total);

}  // namespace lakesift::parquet
