#pragma once

#include "io/storage.h"
#include "table/snapshot/found_files.h"

// Iceberg and Delta differ in how they say which files a table has. All that follows from that is
// the same, and is here.

namespace lakesift {

struct TableInfo {
  std::string_view kind;  // As in TableKind (source/sources.cc).
  std::string root;       // With a "/" at its end.
  std::string version;    // Such as "snapshot 5".
  Layout layout;
  JsonTree stored{};  // What else its splits must hold.
};

// One version of a table. Errors name the file of metadata. Thread-safe.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  virtual const TableInfo& info() const = 0;
  // Call these in a task.
  virtual FoundFiles Find(const FileSearch& search) const = 0;
  virtual std::vector<Commit> History() const = 0;
  // Nothing for a table that has had no commit.
  virtual std::optional<int64_t> id() const = 0;
  // Named lines for people to read.
  virtual Metadata Describe() const = 0;
};

// An outline that can wait. `storage` is the one that the snapshot reads from.
TableSourcePtr SourceOf(std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<Storage> storage);
// As RestoreSource (source/sources.h), for a part that such a source has stored.
TableSourcePtr RestoreSnapshotSource(std::string_view kind, const StoredPart& part,
                                     const OpenOptions& options);
// Its TableInfo::stored.
const JsonTree& StoredInfoOf(const StoredPart& part);

}  // namespace lakesift
