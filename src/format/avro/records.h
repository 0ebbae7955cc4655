#pragma once

#include <memory>
#include <span>
#include <vector>

#include "expr/names.h"
#include "format/avro/schema.h"

namespace lakesift::avro {

// The decompressed records of one block. Only a walk shows where each starts, so the starts that
// have been passed are kept for the next columns.
struct Records {
  Bytes bytes;
  uint64_t count = 0;
  std::vector<uint32_t> starts = {0};
};

class ValueBuilder;

// Turns some fields of some records into columns. The other fields are skipped.
class RecordDecoder {
 public:
  // `root` and `paths` must outlive this.
  RecordDecoder(const Node& root, std::span<const FieldPath> paths);
  ~RecordDecoder();

  // Adds record `index` as a row. May throw BatchTooLarge.
  void Read(Records& records, size_t index);
  // A column for each path.
  std::vector<Column> Finish() &&;

 private:
  const Node& root_;
  std::span<const FieldPath> paths_;
  std::unique_ptr<ValueBuilder> builder_;
};

}  // namespace lakesift::avro
