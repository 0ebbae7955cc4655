#pragma once

#include <functional>
#include <memory>

#include "base/counters.h"
#include "format/forward.h"
#include "io/input_file.h"
#include "lakesift/options.h"
#include "read/segment_cursor.h"

// Rows without random access, such as text, Avro and Arrow: they come in blocks, from the start.

namespace lakesift {

// Some rows that follow each other, counted from the first. Use from one thread at a time.
class Block {
 public:
  virtual ~Block() = default;

  // In the file.
  virtual RowRange rows() const = 0;
  // As ForwardFormat::convert. Columns have the plain types of the file's schema.
  virtual std::vector<Column> Convert(const ConvertRequest& request,
                                      std::vector<Fault>& faults) const = 0;
  // Without its file.
  virtual CorruptRecord Describe(Fault fault) const { return {{}, 0, {}, std::move(fault.reason)}; }
};

// Use from one thread at a time.
class BlockStream {
 public:
  virtual ~BlockStream() = default;

  // A block of at least one row, or null at the end.
  virtual std::unique_ptr<Block> Next() = 0;
  // An estimate of how much of the file has been given, from 0 to 1.
  virtual double progress() const { return 0; }
};

// Opens the file anew.
using Connect = std::function<std::shared_ptr<const InputFile>()>;

// What a run lends to a stream that reads other files.
struct RunShare {
  WorkerPool& pool;
  const ReadContext& context;
  ReadLimits limits;
};

// Conjuncts on a file's own columns. A stream may leave out rows that fail them, and then numbers
// the rest without gaps.
struct Pushdown {
  Filter filter{};
  std::map<size_t, FieldPath> paths{};  // By slot.
  Pruning pruning{};
};

struct BlockRequest {
  std::span<const FieldPath> paths;  // All that will be converted.
  size_t block_bytes;
  Counters& counters;           // It must outlive the stream.
  std::function<void()> check;  // Called during a wait; it throws to end that.
  const RunShare* run = nullptr;
  Pushdown pushdown{};
  // If set, no other rows will be converted. It must outlive the stream.
  const RowRanges* wanted = nullptr;
};

// Thread-safe.
class ForwardFile {
 public:
  virtual ~ForwardFile() = default;

  virtual const Schema& schema() const = 0;
  // The result and its blocks must not outlive this.
  virtual std::unique_ptr<BlockStream> Open(const BlockRequest& request) const = 0;
};

}  // namespace lakesift
