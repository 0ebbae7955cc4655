#pragma once

#include <map>

#include "lakesift/open_options.h"
#include "source/iceberg/transform.h"
#include "table/part.h"

// A table's metadata file, and the snapshot of it that is read.

namespace lakesift::iceberg {

struct PartitionField {
  std::string text;  // Such as "day(ts)".
  int32_t id = 0;
  Transform transform;
  // Null unless the values say something of it. They are then of `type`.
  const TableField* source = nullptr;
  DataType type{};
  bool is_of_column = false;  // The source is not nested.
};

struct PartitionSpec {
  bool is_unpartitioned() const;

  int32_t id = 0;
  std::vector<PartitionField> fields{};
};

struct SnapshotInfo {
  int64_t id = 0;
  std::string manifest_list{};
  std::vector<std::string> manifests{};      // In its place, in version 1.
  std::map<std::string, uint64_t> totals{};  // The counts of its summary.
};

// Immutable.
class TableMetadata {
 public:
  // Throws for a version that is not there, and for a table that is not supported. What is missing
  // from `json` is bad data.
  TableMetadata(const JsonTree& json, const VersionOptions& version);
  TableMetadata(const TableMetadata&) = delete;
  TableMetadata& operator=(const TableMetadata&) = delete;

  const std::string& location() const { return location_; }

  // Nothing for a table without one.
  const std::optional<SnapshotInfo>& snapshot() const { return snapshot_; }
  const Layout& layout() const { return layouts_[0]; }
  const std::vector<Commit>& history() const { return history_; }
  const Metadata& description() const { return description_; }

  // Without an id, the default one.
  const PartitionSpec& SpecOf(std::optional<int64_t> id) const;
  // As EqualityDeletes::keys. The fields may have been dropped since.
  Layout KeysOf(std::span<const int32_t> ids) const;

 private:
  void ParseSchemas(const JsonTree& json, const JsonTree& chosen_id);
  void ParseSpec(int32_t id, const JsonTree& fields);
  void Describe(const JsonTree& json);
  // The first layout that has the field, and the way to it. Null if none does.
  std::pair<const Layout*, FieldPath> FindField(int32_t id) const;

  std::string location_;

  std::optional<SnapshotInfo> snapshot_;
  std::vector<Layout> layouts_;  // The one that is read, and then the others from the newest on.
  std::map<int64_t, PartitionSpec> specs_;
  int64_t default_spec_ = 0;
  std::vector<Commit> history_;
  Metadata description_;
};

}  // namespace lakesift::iceberg
