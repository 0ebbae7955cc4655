#pragma once

#include "source/paimon/listing.h"

// The JSON files of a table: its schemas, snapshots, tags and branches.

namespace lakesift::paimon {

struct Snapshot {
  int64_t id = 0;
  int64_t schema = 0;
  int64_t millis = 0;  // When it was committed.
  std::vector<std::string> manifest_lists{};
  std::string index_manifest{};  // Empty if there is none.
  std::string commit_kind{};
  std::optional<int64_t> records{};  // Before merging.
};

// Those of one branch. Errors name the file. Thread-safe.
class Store {
 public:
  // `root` ends in "/". The main branch's name is empty. `storage` must outlive this.
  Store(Storage& storage, const std::string& root, const std::string& branch, TimeUnit finest);

  // Ascending. The hint files can be stale, so these list the folders.
  std::vector<int64_t> SchemaIds() const { return IdsIn("schema"); }
  std::vector<int64_t> SnapshotIds() const { return IdsIn("snapshot"); }
  std::vector<std::string> Tags() const { return NamesIn("tag"); }
  std::vector<std::string> Branches() const { return NamesIn("branch"); }

  Definition ReadSchema(int64_t id) const;
  Snapshot ReadSnapshot(int64_t id) const {
    return SnapshotAt(fmt::format("snapshot/snapshot-{}", id));
  }
  Snapshot ReadTag(const std::string& name) const { return SnapshotAt("tag/tag-" + name); }

 private:
  // What follows "<kind>-" in the names that the folder `kind` holds.
  std::vector<std::string> NamesIn(const std::string& kind) const;
  std::vector<int64_t> IdsIn(const std::string& kind) const;
  Snapshot SnapshotAt(const std::string& name) const;
  std::string Text(const std::string& path) const;

  Storage& storage_;
  std::string folder_;
  TimeUnit finest_;
};

// The folder that `source` names, with a "/" at its end, if that is the root of a Paimon table.
std::optional<std::string> RootOf(Storage& storage, const std::string& source);

}  // namespace lakesift::paimon
