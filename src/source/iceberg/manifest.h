#pragma once

#include "source/iceberg/avro_records.h"
#include "source/iceberg/manifest_list.h"
#include "table/snapshot/file_search.h"

namespace lakesift::iceberg {

// A file of entries, in memory. Errors leave the path to the caller. Thread-safe.
class Manifest {
 public:
  class Entry;

  // Throws if it has fewer entries than `info` says. That and `table` must outlive this.
  Manifest(AvroRecords records, const ManifestInfo& info, const TableMetadata& table);

  const PartitionSpec& spec() const { return *spec_; }
  size_t runs() const { return records_.runs(); }
  // Those of a run that have not been deleted.
  void ForEachLive(size_t run, const std::function<void(const Entry&)>& visit) const;

 private:
  // Positions in an entry, and in its record of a file.
  struct Shape {
    size_t status, sequence, file;
    size_t content, path, format, partition, rows, size, nulls, nans, lower, upper, key,
        equality_ids, referenced, offset, length;
  };

  AvroRecords records_;
  const ManifestInfo& info_;
  const PartitionSpec* spec_;
  Shape shape_;
  std::vector<size_t> partition_fields_;  // By the spec's.
};

// It lasts for one call.
class Manifest::Entry {
 public:
  enum class Content : uint8_t { kData, kPositions, kEqualities, kVector };

  explicit Entry(const Manifest& manifest) : manifest_(manifest), shape_(manifest.shape_) {}

  Content content() const;
  int64_t sequence() const;
  std::string_view path() const { return At(shape_.path).Text().value_or(""); }
  uint64_t rows() const;
  // Under the recorded path. Requires it not to be a vector.
  ContentFile file() const;

  // Equal for the entries of one partition of this manifest.
  std::string_view stored_partition() const { return AsText(At(shape_.partition).stored()); }
  FilePartition ReadPartition(bool with_identity) const;
  Bounds BoundsOf(const FileSearch::Target& target) const;

  // The rest is for deletes. The range of the paths that they name; its ends may be unknown.
  std::pair<std::optional<std::string_view>, std::optional<std::string_view>> NamedPaths() const;
  std::vector<int32_t> EqualityIds() const;
  DeletionVector vector() const;

 private:
  friend class Manifest;

  Value At(size_t position) const { return FieldAt(file_, position); }
  bool HasFormat(std::string_view name) const;

  const Manifest& manifest_;
  const Shape& shape_;
  std::vector<Value> own_;
  std::vector<Value> file_;
  mutable std::vector<Value> partition_;
};

}  // namespace lakesift::iceberg
