#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lakesift/cache.h"
#include "lakesift/expr.h"
#include "lakesift/metrics.h"
#include "lakesift/open_options.h"
#include "lakesift/source.h"
#include "lakesift/types.h"

namespace lakesift {

// The metadata that a scan may use to skip data. The rows returned never depend on it.
struct Pruning {
  bool statistics = true;  // Of row groups.
  bool bloom = true;
  bool dictionary = true;
  bool pages = true;  // The bounds in the page index.

  static constexpr Pruning None() { return {false, false, false, false}; }
  // By the names of the members above. Throws an Error for any other.
  static Pruning Only(const std::vector<std::string>& layers);
};

// The Arrow type that string and binary columns come back as.
enum class StringLayout : uint8_t {
  kAsStored,  // That of the table's schema.
  kString,
  kLarge,
  kView,
  kDictionary,
};

// How far a run has come.
struct Progress {
  double fraction = 0;  // An estimate, from 0 to 1.
  Metrics metrics;
};

// Called on the consumer's thread about 20 times a second during a run. Returning false cancels it.
using ProgressCallback = std::function<bool(const Progress&)>;

// A record of a CSV or JSON file, or a row of a database, that cannot be read.
struct CorruptRecord {
  std::string file;
  uint64_t line = 0;  // Where it starts, from 1. For a database it is 0.
  std::string text;
  std::string reason;
};

// What becomes of corrupt records. The default is an Error at the first.
struct OnCorrupt {
  // Leaves them out, with one counted warning.
  static OnCorrupt Skip() { return {true, {}}; }
  // Leaves them out and hands each over, in source order, on the consumer's thread.
  static OnCorrupt Call(std::function<void(const CorruptRecord&)> callback) {
    return {true, std::move(callback)};
  }

  bool goes_on = false;
  std::function<void(const CorruptRecord&)> callback{};
};

struct ScanOptions {
  // Names of columns or struct fields ("geo.city"), or the virtual _file, _row and _row_id. "*"
  // stands for the columns that are not named, and "* EXCLUDE (a, b)" for all but some of those.
  // Anything else is an expression, such as "bytes / 1024 AS kb". Empty means every column, unless
  // `rows_only` is set.
  std::vector<std::string> columns{};
  Where where{};
  // Such as "ts DESC NULLS FIRST, a * b". Ties keep their source order.
  std::string order_by{};
  std::optional<uint64_t> limit{};
  Params params{};            // For the placeholders in `columns`, `where` and `order_by`, in turn.
  size_t threads = 0;         // 0 is every usable core.
  size_t batch_rows = 0;      // The most rows in a batch. 0 is 65,536, or fewer if rows are large.
  uint64_t memory_limit = 0;  // In bytes. 0 is half of the machine's or the container's memory.
  StringLayout strings = StringLayout::kAsStored;
  OnCorrupt on_corrupt{};
  Pruning pruning{};
  ProgressCallback on_progress{};
  bool rows_only = false;          // Gives batches of no columns.
  std::optional<Timestamp> now{};  // What now() gives. By default, the start of each run.
  uint64_t offset = 0;             // Rows to leave out before those that `limit` counts.
};

// Names are those of the result of the scan that is summarised.
struct SummaryOptions {
  // Such as "count(*) AS n" or "round(avg(ms), 1)".
  std::vector<std::string> aggregates{};
  // Columns or expressions. Without any, there is one group, even of no rows.
  std::vector<std::string> by{};
  // Of the groups. Ties, and all groups by default, are in the order of their keys.
  std::string order_by{};
  std::optional<uint64_t> limit{};
  Params params{};  // For the placeholders in `aggregates`, `by` and `order_by`, in turn.
};

// For fetching rows by position or id. The members that ScanOptions has too mean the same.
struct ExtractOptions {
  std::vector<std::string> columns{};
  // Casts, by column name. A value that does not fit becomes null, with a counted warning.
  std::map<std::string, DataType> types{};
  size_t threads = 0;
  uint64_t memory_limit = 0;
  StringLayout strings = StringLayout::kAsStored;
  ProgressCallback on_progress{};
  OnCorrupt on_corrupt{};  // A record that is left out has no row in the result.
};

// A size such as "512MB", "1.5 GiB" or "4096", in bytes. Throws an Error for anything else.
uint64_t ParseByteSize(std::string_view text);

// "s", "ms", "us" or "ns". Throws an Error for anything else.
TimeUnit ParseTimeUnit(std::string_view text);

// What a serialised split cannot hold.
struct SplitOptions {
  // By default that of the scan; after serialising, a callback has become an Error.
  std::optional<OnCorrupt> on_corrupt{};
  ProgressCallback on_progress{};
  // By default those of the table; after serialising, only its endpoint, region, style and whether
  // it is anonymous. Those also fill in for what these leave unset.
  std::optional<StorageOptions> storage{};
  // For a split of a Source. By default that one; after serialising, it must be given.
  std::shared_ptr<Source> source{};
  // By default that of the table; after serialising, none.
  std::optional<Cache> cache{};
  // For a table whose catalog gives out the keys to its files. By default those of the table; after
  // serialising, none.
  std::optional<std::map<std::string, std::string>> catalog_options{};
  // For a split of a database: where that is. By default as it was opened; after serialising, the
  // same without a password.
  std::optional<std::string> url{};
};

}  // namespace lakesift
