#pragma once

#include <memory>

#include "column/column.h"
#include "format/parquet/page.h"

namespace lakesift::parquet {

// A chunk's dictionary, decompressed and decoded only when, and only as far as, it is needed.
class DictionaryPage {
 public:
  // `chunk` must outlive this.
  DictionaryPage(StoredPage page, const ChunkTraits& chunk);

  size_t size() const { return page_.header.values; }

  // At least the first `count` entries, in the leaf's Arrow type. A second call that asks for more
  // decodes them all. Throws if there are fewer than `count`, which must not be zero.
  const std::shared_ptr<const Column>& Entries(size_t count);

 private:
  StoredPage page_;
  const ChunkTraits& chunk_;
  std::shared_ptr<const Column> entries_;
};

}  // namespace lakesift::parquet
