#pragma once

#include <functional>

#include "table/part.h"
#include "table/table_file.h"

namespace lakesift {

// A top-N, by its first key.
struct Ranking {
  size_t slot = 0;
  bool descending = false;
  bool nulls_first = false;
  uint64_t limit = 0;
};

// What a scan wants of a table, in terms of the listing's own schema.
struct Request {
  // Whether a row may pass whose columns lie within `bounds_of`.
  bool MayPass(const std::function<Bounds(size_t column)>& bounds_of) const;

  const Filter& filter;  // Empty if pruning by statistics is off.
  // By slot: the column of the listing's schema that it is, if it is one as it stands.
  std::vector<std::optional<size_t>> columns{};
  size_t threads = 0;
  // By slot: the same for fields at any depth. Empty for any other.
  std::vector<FieldPath> paths{};
  std::optional<Ranking> ranking{};
};

// Why a part need not be opened.
enum class Skip : uint8_t { kNone, kByPartition, kByStatistics };

// A table that can filter, sort and count rows itself. The first two are as Source's. Thread-safe.
class Pushable {
 public:
  virtual ~Pushable() = default;

  virtual SourceReply Applies(const SourceRequest& request) const = 0;
  virtual Statistics statistics() const = 0;
  // Whether rows that count towards its limit may then prove corrupt.
  virtual bool has_corrupt_records() const { return false; }
  // For people to read: named lines that say what it would do.
  virtual Metadata Explain(const SourceRequest& /*request*/, const Expected& /*expected*/) const {
    return {};
  }
};

// A kind of table: it lists parts, opens one, and stores one in a split. That is all that the
// layers above know of it, and source/sources.cc lists the kinds. The defaults describe a table
// whose metadata tells nothing but its paths. Thread-safe.
class TableSource {
 public:
  virtual ~TableSource() = default;

  virtual const Listing& listing() const = 0;

  // Reads a part's metadata. The result must not outlive this. Errors name the file.
  virtual TableFile Open(size_t part, const OpenOptions& options, const Expected& expected,
                         Counters& counters) const = 0;
  // The caller fills in the keys, and all of the range but its locations.
  virtual StoredPart Store(size_t part) const = 0;

  // Of an outline: the table, perhaps without parts that `request` rules out. `kept` are those of
  // the outline that it does not. Null if that would not have the outline's columns.
  virtual std::shared_ptr<const TableSource> Expand(const Request& /*request*/,
                                                    std::span<const uint32_t> /*kept*/) const {
    return nullptr;
  }
  // The one row that a column of the listing's schema has throughout a part, if metadata tells it.
  virtual std::optional<Column> ConstantOf(size_t /*part*/, size_t /*column*/) const {
    return std::nullopt;
  }
  // What else metadata proves of each part. It may be null. `request` must outlive it.
  virtual std::function<Skip(size_t part)> JudgeOf(const Request& /*request*/) const {
    return nullptr;
  }
  // Whether metadata proves that every row of a part passes. It may be null, as above.
  virtual std::function<bool(size_t part)> ProofOf(const Request& /*request*/) const {
    return nullptr;
  }
  // The bounds of the key of the request's ranking in each part. It may be null.
  virtual std::function<Bounds(size_t part)> RanksOf(const Request& /*request*/) const {
    return nullptr;
  }

  // Oldest first. Nothing for a table that has no versions.
  virtual std::optional<std::vector<Commit>> History() const { return std::nullopt; }
  // The one of those that is read.
  virtual std::optional<int64_t> snapshot() const { return std::nullopt; }
  // How its files are reached, if the table knows better than the options that opened it.
  virtual const StorageOptions* storage_options() const { return nullptr; }

  // Null unless it is one.
  virtual const Pushable* delegate() const { return nullptr; }
  // Says that every part is about to be opened, starting with the first alone.
  virtual void ExpectFullScan() const {}

  // For people to read: the table as a whole, unless it is only its files; and named lines that say
  // how the columns of its schema at `paths` are read from `parts`.
  virtual std::optional<std::string> Describe() const { return std::nullopt; }
  virtual Metadata DescribeReading(std::span<const uint32_t> /*parts*/,
                                   std::span<const FieldPath> /*paths*/) const {
    return {};
  }
};

using TableSourcePtr = std::shared_ptr<const TableSource>;

}  // namespace lakesift
