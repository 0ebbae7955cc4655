#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/arrow_abi.h"
#include "lakesift/metrics.h"
#include "lakesift/types.h"

namespace lakesift {

struct Column;
struct RowBatch;
class BatchSource;

// A column of a batch, in Arrow's layout. It shares the batch's memory and keeps it alive. Asking
// for values as something that their type is not, or for a row that is not there, throws an Error.
class ColumnView {
 public:
  // Internal.
  explicit ColumnView(std::shared_ptr<const Column> column) : column_(std::move(column)) {}

  const DataType& type() const;
  size_t size() const;
  size_t null_count() const;
  bool IsNull(size_t row) const;

  // The stored values of a fixed-width type of T's size and kind: int32_t for a date32, int64_t for
  // a timestamp, a dictionary's index type for its codes. Those of null rows mean nothing.
  template <typename T>
  std::span<const T> Values() const {
    return {static_cast<const T*>(RawValues(sizeof(T), std::is_floating_point_v<T>)), size()};
  }

  bool BoolAt(size_t row) const;
  // A string or binary value in any layout, dictionaries included. Empty for a null.
  std::string_view StringAt(size_t row) const;

  // The rows of child(0) that make up a list or a map.
  struct Items {
    size_t first = 0;
    size_t count = 0;
  };
  Items ItemsAt(size_t row) const;

  // The child that holds a union's value, in the same row.
  size_t MemberAt(size_t row) const;

  // A struct's field, a union's member, a list's items or a dictionary's values.
  ColumnView child(size_t index) const;

  // The caller owns `*out` and must release it.
  void Export(ArrowArray* out) const;

 private:
  const void* RawValues(size_t width, bool is_float) const;

  std::shared_ptr<const Column> column_;
};

// Some rows, as valid Arrow. Immutable and cheap to copy; it may outlive its scan and its table.
class Batch {
 public:
  Batch(std::shared_ptr<const Schema> schema, RowBatch&& rows);  // Internal.

  const Schema& schema() const { return *schema_; }
  size_t num_rows() const;
  size_t num_columns() const { return schema_->fields.size(); }
  ColumnView column(size_t index) const;
  ColumnView column(std::string_view name) const;  // Throws an Error for an unknown name.

  // As a struct array that shares this batch's memory. The caller owns `*out` and must release it.
  void Export(ArrowArray* out) const;

 private:
  std::shared_ptr<const Schema> schema_;
  std::shared_ptr<const RowBatch> rows_;
};

// Batches, made as they are asked for. Copies share one position, and destroying the last stops
// the work behind them. Use from one thread at a time.
class BatchStream {
 public:
  class Iterator;

  // Internal.
  BatchStream(std::shared_ptr<const Schema> schema, std::shared_ptr<BatchSource> source)
      : schema_(std::move(schema)), source_(std::move(source)) {}

  const Schema& schema() const { return *schema_; }
  // Nothing at the end. No batch is empty.
  std::optional<Batch> Next() const;

  Iterator begin() const;  // Reads a batch, going on from where the stream is.
  static std::default_sentinel_t end() { return {}; }

  // The caller owns `*out` and must release it.
  void Export(ArrowArrayStream* out) const;

 private:
  std::shared_ptr<const Schema> schema_;
  std::shared_ptr<BatchSource> source_;
};

class BatchStream::Iterator {
 public:
  using value_type = Batch;
  using difference_type = std::ptrdiff_t;

  explicit Iterator(BatchStream stream) : stream_(std::move(stream)), batch_(stream_.Next()) {}

  const Batch& operator*() const { return *batch_; }
  const Batch* operator->() const { return &*batch_; }
  Iterator& operator++() {
    batch_.reset();
    batch_ = stream_.Next();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !batch_; }

 private:
  BatchStream stream_;
  std::optional<Batch> batch_;
};

inline BatchStream::Iterator BatchStream::begin() const { return Iterator(*this); }

// A whole result, in memory.
struct Rows {
  std::shared_ptr<const Schema> schema;
  std::vector<Batch> batches{};
  Metrics metrics{};
  std::vector<std::string> warnings{};

  uint64_t num_rows() const;
  // The caller owns `*out` and must release it. It can be done more than once.
  void Export(ArrowArrayStream* out) const;
};

}  // namespace lakesift
