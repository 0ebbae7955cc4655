#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lakesift/batch.h"
#include "lakesift/options.h"
#include "lakesift/scan.h"

namespace lakesift {

class OpenTable;

// Files that are read as one table. It pins their list when it is opened, and each file's version
// when that is first read. Thread-safe; copies are the same table.
class Table {
 public:
  // A source is a file, a folder, a glob, or an Iceberg, Delta or Paimon table, here or in S3; a
  // URL; a pipe; "-" for standard input; or a database. This lists them. Of Iceberg and Delta it
  // only pins a snapshot, whose files are listed when they are needed. It opens a data file only to
  // learn that an S3 name is one.
  static Table Open(const std::vector<std::string>& sources, const OpenOptions& options = {});
  static Table Open(const std::string& source, const OpenOptions& options = {}) {
    return Open(std::vector{source}, options);
  }
  static Table Open(std::initializer_list<std::string> sources, const OpenOptions& options = {}) {
    return Open(std::vector(sources), options);
  }

  // Asks for the schema now, and for a stream at each run. It is repeatable if the source is.
  static Table FromSource(std::shared_ptr<Source> source, const OpenOptions& options = {});
  // Takes over `*stream`. The table can be read once.
  static Table FromStream(ArrowArrayStream* stream, const OpenOptions& options = {});

  // Worked out once, before any row is read.
  const Schema& schema() const;
  // The same rows in this shape. Throws an Error for a column that can never be cast.
  Table WithSchema(Schema schema) const;
  // Opens no file that schema() did not, and extrapolates from those that have been opened.
  Statistics statistics() const;
  // False for pipes and one-shot sources, whose second run is an Error.
  bool is_repeatable() const;
  // The options that the first file is read with, given or guessed, if it is CSV or JSON.
  Metadata text_options() const;
  // In source order. A file's position here is its number in a row id.
  std::span<const std::string> files() const;
  // The snapshots that an Iceberg, Delta or Paimon table still has, oldest first, in the columns
  // snapshot, time and operation. Throws an Error for any other table.
  Rows History() const;
  // The one of them that it reads, as VersionOptions::snapshot takes it. Nothing for other tables.
  std::optional<int64_t> snapshot() const;

  // Throws an Error for a syntax error, an unknown name or a type that does not fit.
  lakesift::Scan Scan(const ScanOptions& options = {}) const;
  // Fills the table's cache now, as far as that holds, with what such a scan would read. Its order
  // and limit are ignored. Throws an Error if the table has no cache.
  void Preload(ScanOptions options = {}) const;

  // In all of these, row i of the result answers entry i, and entries may be unsorted and repeated.
  // One that the table does not have is an out-of-range Error.

  // Rows by their number in the table.
  Rows Take(std::span<const uint64_t> positions, const ExtractOptions& options = {}) const;
  // The same as a scan, which can be streamed or written.
  lakesift::Scan ScanRows(std::span<const uint64_t> positions,
                          const ExtractOptions& options = {}) const;
  // Rows by `_row_id`.
  Rows Extract(std::span<const uint64_t> row_ids, const ExtractOptions& options = {}) const;
  // Rows by the number of their file and `_row`.
  Rows Extract(std::span<const uint64_t> files, std::span<const uint64_t> rows,
               const ExtractOptions& options = {}) const;

 private:
  friend class Extractor;
  friend class ExtractorRegistry;

  explicit Table(std::shared_ptr<const OpenTable> table) : table_(std::move(table)) {}

  std::shared_ptr<const OpenTable> table_;
};

// How a file, a folder, or an Iceberg, Delta or Paimon table, is laid out, as text for people.
std::string Inspect(const std::string& path, const OpenOptions& options = {});

// Such as "0.1.0".
std::string_view Version();

}  // namespace lakesift
