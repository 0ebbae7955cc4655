#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/counters.h"
#include "cache/visit.h"
#include "column/column.h"
#include "column/selection.h"
#include "expr/names.h"
#include "expr/prune/bounds.h"
#include "format/handover.h"
#include "format/resumable.h"
#include "lakesift/options.h"

// The contract of a file format. A file is a run of *segments* (Parquet's row groups); all that a
// format does is tell what its metadata proves, and decode a column of a segment at given rows.
// Readers do no I/O (resumable.h), start no threads, and know nothing of filters or tables.
namespace lakesift {

class PackedRows;

// Row numbers fit the 48 bits that a row id has for them.
inline constexpr uint64_t kMaxFileRows = uint64_t{1} << 48;

// Code walks nested types by recursion.
inline constexpr size_t kMaxSchemaDepth = 200;

// Estimates for planning, in bytes.
struct ColumnCost {
  uint64_t stored = 0;    // In the file, for the whole segment.
  uint64_t decoded = 0;   // Once decompressed.
  uint64_t resident = 0;  // What reading even one row holds: a page and a dictionary.

  ColumnCost& operator+=(const ColumnCost& other) {
    return *this = {stored + other.stored, decoded + other.decoded, resident + other.resident};
  }
};

// What one bloom filter says of some values.
struct BloomZone {
  RowRange rows;
  Bitmap possible;  // Marks the values that these rows may hold.
};

// One column of one segment, of any type. Rows count from the start of the segment, and may be
// visited in any order, though going forward is cheapest. Use from one thread at a time.
// The defaults describe a column that has no index and needs no bytes.
class ColumnReader {
 public:
  virtual ~ColumnReader() = default;

  virtual ColumnCost cost() const { return {}; }

  // All of its values, if they are in memory. Whoever reads those need not call the rest of this.
  virtual const PackedRows* packed() const { return nullptr; }

  virtual bool has_bloom_filter() const { return false; }
  // If it has one: the part of the file within which a probe fetches.
  virtual ByteRange bloom_filter_bytes() const { return {}; }
  // Marks the values that the column may hold.
  virtual Resumable<Bitmap> ProbeBloomFilter(std::span<const Scalar> values) {
    co_return Bitmap(values.size(), true);
  }
  // The same for each bloom filter, in ascending zones that cover the segment. Only formats with
  // several filters to a segment need their own.
  virtual Resumable<std::vector<BloomZone>> ProbeBloomZones(std::span<const Scalar> values) {
    std::vector<BloomZone> zones(1);
    zones[0].rows = {0, kMaxFileRows};
    zones[0].possible = co_await ProbeBloomFilter(values);
    co_return zones;
  }

  // Whether every value that is not null is an entry of one dictionary.
  virtual bool is_all_in_dictionary() const { return false; }
  // That dictionary, or null if there is none after all.
  virtual Resumable<std::shared_ptr<const Column>> LoadDictionary() { co_return nullptr; }

  // Ascending zones that cover the segment, or none.
  virtual Resumable<std::vector<Zone>> LoadZones() { co_return std::vector<Zone>(); }

  // Gets whatever reading `rows`, or any subset of them, needs and this does not yet hold.
  virtual Resumable<> Load(const Selection& /*rows*/) { co_return; }

  // The values at loaded rows, in the column's plain type, perhaps coded and not yet checked for
  // UTF-8. With `will_reread`, what was decompressed is kept until it is released. May throw
  // BatchTooLarge, after which fewer rows can be read.
  virtual Column Read(const Selection& rows, bool will_reread) = 0;
  // The same for values that will be tested, not returned. Coding each run of one value pays here,
  // since it is then tested once.
  virtual Column ReadToTest(const Selection& rows, bool will_reread) {
    return Read(rows, will_reread);
  }

  // Frees what is held only for rows before `end`, unless `still_wanted` has some of them.
  virtual void Release(uint64_t /*end*/, const Selection& /*still_wanted*/) {}
  // Frees everything that Load can get again.
  virtual void ReleaseAll() {}

  // Adds the pages that were never decoded to the metrics. Zones left only `candidates`.
  virtual void CountSkippedPages(const RowRanges& /*candidates*/) {}
};

// What the readers of one run share. It outlives them.
struct ReadContext {
  Counters& counters;
  // The most bytes to ask for when searching forward through data that has no index.
  uint64_t search_bytes = uint64_t{32} << 20;
  // Whether page indexes can be fetched.
  bool use_page_index = true;
  std::shared_ptr<Handover> handover = std::make_shared<Handover>();
  // How many bytes are worth fetching in vain to spare a round of requests; 0 on a local disk.
  uint64_t round_trip_bytes = 0;
  CacheVisit cache_visit{};
};

class SegmentReader {
 public:
  virtual ~SegmentReader() = default;

  // Requires `path` to pass through structs only. The result must not outlive this.
  virtual std::unique_ptr<ColumnReader> OpenColumn(const FieldPath& path) = 0;
};

struct SegmentInfo {
  uint64_t first_row = 0;  // In the file.
  uint64_t rows = 0;
  uint64_t bytes = 0;  // About how much of the file it takes up.
};

// A file whose metadata has been read. Immutable, so any number of threads may use it.
class FileReader {
 public:
  virtual ~FileReader() = default;

  virtual const Schema& schema() const = 0;
  // False when the names of the top-level columns are placeholders, so that only their order
  // counts.
  virtual bool has_column_names() const { return true; }
  virtual std::span<const SegmentInfo> segments() const = 0;
  // What the format calls a segment, such as "row group".
  virtual std::string_view segment_noun() const = 0;

  virtual Bounds BoundsOf(size_t segment, const FieldPath& path) const = 0;

  // It fetches at most once. The result must not outlive this.
  virtual Resumable<std::unique_ptr<SegmentReader>> OpenSegment(
      size_t segment, const ReadContext& context) const = 0;

  // The file's layout, for people to read.
  virtual Resumable<std::string> Describe() const = 0;
  // If writing it anew would make it faster to scan: the columns that should get bloom filters.
  virtual std::optional<std::vector<std::string>> RewriteAdvice() const { return std::nullopt; }

  uint64_t rows() const {
    return segments().empty() ? 0 : segments().back().first_row + segments().back().rows;
  }
};

// The last bytes of a file, which tell its format and often hold all of its metadata.
struct FileTail {
  uint64_t file_size = 0;
  Bytes bytes;
};

// How a format is recognised and opened.
struct Format {
  std::string_view name;       // As OpenOptions::format spells it.
  std::string_view extension;  // With its dot.
  bool (*recognises)(const FileTail& tail);
  // Throws an Error that says why, for a file that is not of this format.
  Resumable<std::shared_ptr<const FileReader>> (*open)(FileTail tail, OpenOptions options);
};

}  // namespace lakesift
