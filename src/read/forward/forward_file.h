#pragma once

#include <functional>
#include <map>

#include "base/counters.h"
#include "io/input_file.h"
#include "lakesift/options.h"
#include "lakesift/source.h"
#include "read/forward/sniff.h"
#include "read/segment_cursor.h"

// Rows without random access, such as text, Avro and Arrow: they come in blocks, from the start.
namespace lakesift {

// Some rows that follow each other, counted from the first. Use from one thread at a time.
class Block {
 public:
  virtual ~Block() = default;

  // The part of cutting that need not go in order. Call it once, before anything else. It may wait
  // for the same call on the block before, which must therefore be under way or done.
  virtual void Prepare() {}
  // In the file. There may be none.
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

  // Null at the end. A block may outlive the stream.
  virtual std::unique_ptr<Block> Next() = 0;
  // An estimate of how much of the file has been given, from 0 to 1.
  virtual double progress() const { return 0; }

  // The next that has a row, prepared.
  std::unique_ptr<Block> NextPrepared() {
    while (std::unique_ptr<Block> block = Next()) {
      block->Prepare();
      if (!block->rows().empty()) return block;
    }
    return nullptr;
  }
};

// Opens the file anew.
using Connect = std::function<std::shared_ptr<const InputFile>()>;

// Conjuncts on a file's own columns. A stream may leave out rows that fail them, and then numbers
// the rest without gaps.
struct Pushdown {
  Filter filter{};
  std::map<size_t, FieldPath> paths{};  // By slot.
  Pruning pruning{};
};

// What it points to must outlive the stream and its blocks.
struct BlockRequest {
  Counters& counters;
  size_t block_bytes = size_t{1} << 20;
  std::span<const FieldPath> paths{};  // All that will be converted. Only Open may look at them.
  // Whether several blocks will be prepared at once, so that each had better read its own bytes.
  bool is_parallel = false;
  const RowRanges* wanted = nullptr;  // If set, no other rows will be converted.
  Pushdown pushdown{};
  // For a stream that reads other files.
  const ReadContext* context = nullptr;
  ReadLimits limits{};
  const SourceRequest* told = nullptr;  // For a Source or a database: all but the columns.
  // How many ranges of a database may be read at once. With 1, rows keep one order in every run.
  size_t connections = 1;
  bool numbers_rows = true;  // Else a cut need not know which row it starts with.
};

// A piece of a file that can be read by itself.
struct FileCut {
  // Segments; or bytes of Avro, or of a text, whose layout says what row and line they start with.
  uint64_t begin = 0;
  uint64_t end = 0;
  Statistics size{};
  std::optional<SniffedText> text{};
  std::optional<uint64_t> first_row{};  // Of Avro.
  std::optional<std::string> token{};   // Of a Source or a database.
};

// Thread-safe.
class ForwardFile {
 public:
  virtual ~ForwardFile() = default;

  virtual const Schema& schema() const = 0;
  // Null unless it is CSV or JSON.
  virtual const SniffedText* text() const { return nullptr; }
  // As far as its start tells.
  virtual Statistics statistics() const { return {}; }
  // Its format, and the options that it is read with.
  virtual Metadata Describe() const { return {}; }

  // The result and its blocks must not outlive this.
  virtual std::unique_ptr<BlockStream> Open(const BlockRequest& request) const = 0;
  // Pieces of about `target_bytes`, in order.
  virtual std::vector<FileCut> Cut(const BlockRequest& /*request*/,
                                   uint64_t /*target_bytes*/) const {
    return {{.size = statistics()}};
  }
};

}  // namespace lakesift
