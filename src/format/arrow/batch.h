#pragma once

#include <functional>

#include "codec/codec.h"
#include "column/column.h"
#include "format/arrow/schema.h"
#include "lakesift/byte_range.h"

namespace lakesift::arrow {

// What the metadata of a record batch says.
struct BatchLayout {
  // `body` is where the batch's buffers are in the file.
  static BatchLayout Of(const FlatTable& batch, ByteRange body, bool unions_have_validity);

  struct Node {
    uint64_t length;
    uint64_t nulls;
  };

  uint64_t rows = 0;
  uint64_t bytes = 0;
  Codec codec = Codec::kNone;
  bool unions_have_validity = false;  // Before version 1.0 of the format.
  std::vector<Node> nodes{};          // These three follow the fields depth first.
  std::vector<ByteRange> buffers{};
  std::vector<uint64_t> view_buffers{};
};

// How many nodes, buffers and fields of views come before a field.
struct Place {
  // With `as_values`, a field that has a dictionary is laid out as that is.
  void Skip(const StoredField& field, const BatchLayout& batch, bool as_values = false);
  // Only the field's own, so that its first child comes next.
  void Enter(const StoredField& field, const BatchLayout& batch, bool as_values = false);

  size_t node = 0;
  size_t buffer = 0;
  size_t view = 0;
};

// The entries of a dictionary, ready to be shared by the batches that use it.
struct Dictionary {
  explicit Dictionary(Column all);

  Column entries;
  std::shared_ptr<const Column> codable;  // Null unless a coded column may have them.
};

struct DecodeSource {
  const BatchLayout& batch;
  std::function<Bytes(size_t buffer)> buffer;  // Decompressed.
  std::function<const Dictionary&(int64_t id)> dictionary;
};

// All rows of the field at `place`, checked and in its plain type.
Column Decode(const StoredField& field, Place place, const DecodeSource& source,
              bool as_values = false);

// A buffer as the file has it, without its compression.
Bytes Inflate(const Bytes& stored, Codec codec);

}  // namespace lakesift::arrow
