#pragma once

#include <functional>
#include <memory>

#include "base/counters.h"
#include "format/forward.h"
#include "lakesift/options.h"

// Rows without random access, whether they are text or Arrow: they come in blocks, from the start.

namespace lakesift {

// Some rows that follow each other, counted from the first. Immutable.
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

struct BlockRequest {
  std::span<const FieldPath> paths;  // All that will be converted.
  size_t block_bytes;
  Counters& counters;           // It must outlive the stream.
  std::function<void()> check;  // Called during a wait; it throws to end that.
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
