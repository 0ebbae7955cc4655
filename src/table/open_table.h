#pragma once

#include <atomic>
#include <memory>

#include "base/runtime/lasting_mutex.h"
#include "table/kept_metadata.h"
#include "table/table_schema.h"
#include "table/table_source.h"

namespace lakesift {

// The columns that every table has besides its own, in the order of OpenTable::fields().
// The last, which is false for deleted rows, has no name and no field.
enum class VirtualColumn : uint8_t { kFile, kRow, kRowId, kIsLive };

// A row id is the file's number above this many bits of row number.
inline constexpr int kRowIdShift = 48;

// A table source with its schema. Each file is pinned to the version that is first seen, and its
// metadata is kept. Thread-safe.
class OpenTable : public std::enable_shared_from_this<OpenTable> {
 public:
  // Opens nothing. `schema` is one that was worked out before.
  OpenTable(TableSourcePtr source, OpenOptions options, std::optional<TableSchema> schema = {});

  // The same files, in the versions that are pinned, under a declared schema.
  std::shared_ptr<const OpenTable> WithSchema(Schema schema) const;
  // This table with all its parts. An outline lists them, on at most `threads` unless that is 0,
  // and keeps the result.
  std::shared_ptr<const OpenTable> Whole(size_t threads = 0) const;
  // Of an outline: whether a query had better use the whole table, than list what it needs anew.
  bool PrefersWhole() const { return prefers_whole_; }
  // Tells an outline what a query's own listing came to.
  void NoteExpansion(const Listing& expanded) const;

  // For a table that will come to each file once.
  void KeepNoMetadata() { keeps_metadata_ = false; }

  // For a split: those that were found when it was cut.
  void AddWarnings(std::span<const std::string> more) {
    warnings_.insert(warnings_.end(), more.begin(), more.end());
  }

  // What every run says about the table.
  std::span<const std::string> warnings() const { return warnings_; }
  const TableSource& source() const { return *shared_->source; }
  const Listing& listing() const { return source().listing(); }
  std::span<const Part> parts() const { return listing().parts; }
  const OpenOptions& options() const { return options_; }

  // For a query that will need every file: while the schema is still to be read from a remote file,
  // the next ones are opened in the same round trip.
  void ExpectFullScan() const;

  // Worked out when it is first asked for, on at most `threads` unless that is 0.
  const TableSchema& columns(size_t threads = 0) const;
  const Schema& schema() const { return columns().schema; }
  // The schema's fields, then the virtual columns.
  std::span<const Field> fields() const { return columns().fields; }
  std::optional<VirtualColumn> VirtualColumnAt(const FieldPath& path) const;
  // What a file's folders say of a column; null if they do not name it.
  const KeyValue* PartitionValue(size_t file, const FieldPath& path) const;
  // Whether the schema is that of another file, and nobody has said how the two may differ.
  bool TakesColumnsOfAnother(size_t file) const;
  // The column of the listing's schema that this is, with nothing declared to change it.
  std::optional<size_t> ListedColumnOf(const ColumnRef& column) const;
  // The same for a field at any depth; empty if there is none.
  FieldPath ListedPathOf(const ColumnRef& column) const;

  // From the files that have been opened, and the sizes of the rest.
  Statistics statistics() const;
  // Each run calls this. It throws for a second one that the table does not allow.
  void StartRun() const;

  // Errors name the file.
  TableFile Open(size_t number, Counters& counters) const;

  // Without deleted ones. Known from the listing, or once the file has been opened or counted.
  std::optional<uint64_t> RowsOf(size_t number) const;
  void NoteRows(size_t number, uint64_t rows) const;

 private:
  // What the tables of one listing share.
  struct Shared {
    TableSourcePtr source;

    std::vector<std::optional<FileVersion>> versions;
    std::atomic<bool> has_run = false;
  };

  TableFile OpenPinned(size_t number, const Expected& expected, Counters& counters) const;
  void CheckBelongs(const TableFile& file) const;

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  OpenOptions options_;
  mutable std::vector<Statistics> sizes_;  // By file. It is kept state, as the versions are.
  std::vector<std::string> warnings_;
  bool keeps_metadata_ = true;
  mutable KeptFiles kept_;
  mutable std::shared_ptr<const OpenTable> whole_;  // Kept state too.
  mutable std::atomic<bool> prefers_whole_ = false;

  mutable PerProcessMutex columns_mutex_;
  mutable std::optional<TableSchema> columns_;
  mutable std::atomic<const TableSchema*> ready_columns_ = nullptr;
};

}  // namespace lakesift
