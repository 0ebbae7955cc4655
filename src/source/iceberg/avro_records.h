#pragma once

#include "column/scalar.h"
#include "format/avro/container.h"
#include "format/avro/values.h"
#include "io/storage.h"

// Manifests hold statistics for every column, of which a query wants one or two. So their records
// are not made into columns: each is walked once, and its fields are read where they lie.

namespace lakesift::iceberg {

// A field that may not have been read yet. One that the file lacks is null. Asking for what its
// type is not throws.
class Value {
 public:
  Value() = default;
  // Takes the value that `in` is at.
  Value(const avro::Node& node, ByteReader& in);

  bool is_null() const { return node_ == nullptr; }
  const avro::Node& node() const { return *node_; }
  // As it is stored, without its union's branch.
  std::span<const uint8_t> stored() const { return stored_; }

  std::optional<int64_t> Integer() const;
  std::optional<uint64_t> Count() const;
  std::optional<bool> Truth() const;
  std::optional<std::string_view> Text() const;
  // Of any flat type.
  std::optional<Scalar> ToScalar() const;

  // Of a record.
  void ReadFields(std::vector<Value>& fields) const;
  // Of an array, for as long as `visit` returns true.
  void ForEachItem(const std::function<bool(const Value&)>& visit) const;
  // Of an array of records that stands for a map by field id.
  Value At(int32_t key) const;

 private:
  ByteReader Reader(avro::Kind kind) const;

  const avro::Node* node_ = nullptr;
  std::span<const uint8_t> stored_;
};

// Finds the fields of one kind of record, by id or else by name.
class RecordShape {
 public:
  // The position of a field that the record lacks.
  static constexpr size_t kAbsent = SIZE_MAX;

  explicit RecordShape(const avro::Node& record);

  size_t Optional(int32_t id, std::string_view name) const;
  size_t Required(int32_t id, std::string_view name) const;

 private:
  const avro::Node& record_;
};

inline Value FieldAt(const std::vector<Value>& fields, size_t position) {
  return position == RecordShape::kAbsent ? Value() : fields[position];
}

// A table's manifests have few schemas, and parsing one takes as long as reading fifty entries.
// Thread-safe.
class ParsedSchemas {
 public:
  std::shared_ptr<const avro::Node> Get(const std::string& json);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const avro::Node>> parsed_;
};

// A manifest or a list of them, in memory. Errors leave the path to the caller. Thread-safe.
class AvroRecords {
 public:
  AvroRecords(Storage& storage, const std::string& path, ParsedSchemas& schemas);

  const avro::Node& root() const { return *root_; }
  const Metadata& metadata() const { return header_.metadata; }
  uint64_t size() const { return size_; }
  uint64_t count() const { return count_; }

  // A file that is cut between blocks looks whole. But Java fills every block except the last, so
  // one of its files that ends in a short block is whole.
  bool IsSurelyWhole() const;

  // The records come in runs, which can be walked side by side.
  size_t runs() const { return run_ends_.size(); }
  // `read` must take one record from its argument.
  void ForEach(size_t run, const std::function<void(ByteReader&)>& read) const;

 private:
  struct Block {
    uint64_t offset;
    uint64_t count;
    Bytes data;
  };

  avro::StoredHeader header_;
  std::shared_ptr<const avro::Node> root_;
  uint64_t size_ = 0;
  uint64_t count_ = 0;
  std::vector<Block> blocks_;
  std::vector<size_t> run_ends_;
};

// Takes all fields of the record of `node` that `in` is at, which is in no union.
void ReadRecord(const avro::Node& node, ByteReader& in, std::vector<Value>& fields);

}  // namespace lakesift::iceberg
