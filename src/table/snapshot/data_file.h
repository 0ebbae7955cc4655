#pragma once

#include "expr/prune/bounds.h"
#include "lakesift/byte_range.h"
#include "table/snapshot/layout.h"

// What the metadata of an Iceberg or Delta table says of its files, as plain data. Fields are named
// by their ids in the Layout.

namespace lakesift {

// What holds for all rows of one partition, or of all the partitions of a manifest.
struct FilePartition {
  struct Constant {
    int32_t field = 0;  // A column, which is then not read from the files.
    std::optional<Scalar> value;
  };
  struct Range {
    int32_t field = 0;
    Bounds bounds;
  };
  // The field's values hash to buckets from `first` to `last`.
  struct Buckets {
    int32_t field = 0;
    uint32_t (*bucket_of)(const Scalar& value, const DataType& type, uint32_t count) = nullptr;
    uint32_t count = 0;
    uint32_t first = 0;
    uint32_t last = 0;
  };

  // Null if the field is not constant.
  const Constant* ConstantOf(int32_t field) const;
  Bounds BoundsOf(int32_t field) const;

  std::vector<Constant> constants{};
  std::vector<Range> ranges{};
  std::vector<Buckets> buckets{};
  std::string identity{};  // Where deletes are scoped by partition: equal for the same one.
};

enum class FileFormat : uint8_t { kParquet, kOrc, kAvro };
inline constexpr std::string_view kFileFormatNames[] = {"parquet", "orc", "avro"};

// A file of rows or of deletes.
struct ContentFile {
  std::string path{};
  FileFormat format = FileFormat::kParquet;
  uint64_t size = 0;
  std::optional<uint64_t> rows{};  // Deleted ones included.
};

struct DeletionVector {
  std::string path{};  // Empty if it is in `payload`.
  ByteRange bytes{};
  std::string payload{};
  uint64_t count = 0;
};

struct DeleteFile {
  // For deletes by position.
  bool MayApplyTo(const std::string& recorded_path, int64_t data_sequence) const;

  ContentFile file;
  int64_t sequence = 0;
  // Of the data files that it names, where that is known.
  std::optional<std::string> least_path{};
  std::optional<std::string> most_path{};
};

// Files whose rows are the path of a data file and a position in it.
struct PositionDeletes {
  std::vector<DeleteFile> files{};
  bool is_shared = false;  // By several data files.
};

// Files of keys. A key deletes the rows that have it in files of a lower sequence number.
struct EqualityDeletes {
  // A column for each part of the key. One that is nested has no other fields beside it.
  Layout keys;
  std::vector<DeleteFile> files{};
};

struct FileDeletes {
  std::optional<DeletionVector> vector{};
  std::vector<std::shared_ptr<const PositionDeletes>> by_position{};
  std::vector<std::shared_ptr<const EqualityDeletes>> by_equality{};
  std::string recorded_path{};  // As position deletes name the data file.
};

struct DataFile {
  // Without deleted ones, if the metadata tells.
  std::optional<uint64_t> LiveRows() const;

  ContentFile file;
  std::shared_ptr<const FilePartition> partition;
  int64_t sequence = 0;                          // Later files have higher ones.
  std::shared_ptr<const FileDeletes> deletes{};  // Null if it has none.
};

// The bounds of rows that lie within both.
Bounds Intersection(Bounds a, const Bounds& b);

}  // namespace lakesift
