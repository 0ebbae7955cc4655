#pragma once

#include "column/time_zone.h"
#include "source/delta/file_name.h"
#include "source/delta/statistics.h"
#include "table/snapshot/found_files.h"

namespace lakesift::delta {

// The files that newer actions have spoken of.
class KeySet {
 public:
  explicit KeySet(size_t most);

  bool empty() const { return size_ == 0; }
  bool Contains(FileKey key) const { return slots_[SlotOf(key)] == key; }
  // Returns whether it is new.
  bool Insert(FileKey key);

 private:
  size_t SlotOf(FileKey key) const;

  std::vector<FileKey> slots_;
  size_t size_ = 0;
};

// What all actions of one search are read against.
struct GatherContext {
  const Definition& definition;
  const FileNames& names;
  const TimeZone& zone;  // Of partition values without an offset.
  const FileSearch& search;
};

// What some actions came to.
struct Gathered {
  enum class Fate : uint8_t { kKept, kSkippedByPartition, kSkippedByStatistics, kRemoved };
  struct Mention {
    FileKey key;
    Fate fate;
  };

  FoundFiles found{};
  std::vector<Mention> mentions{};  // Only of a commit. The kept ones are those that were found.
  std::vector<std::string> sidecars{};
};

// Judges the file actions of a piece of the log as they are read. Use from one thread at a time.
class Gatherer {
 public:
  using PartitionValue = std::pair<std::string_view, std::string_view>;
  // They are read only if they are needed.
  using PartitionValues = std::function<std::span<const PartitionValue>()>;

  struct Stamp {
    uint64_t size = 0;
    int64_t modified = 0;
  };

  // A checkpoint's files count unless they are `superseded`. For a commit that is null, and files
  // are only mentioned. Both must outlive this.
  Gatherer(const GatherContext& context, const KeySet* superseded);

  StatisticsReader& statistics() { return statistics_; }

  // An add action takes two steps, so that the rest of it need not be read if the first refuses.
  bool Admit(const FileName& name, const PartitionValues& values);
  void Add(const FileName& name, const PartitionValues& values, Stamp stamp,
           const FileStatistics& stated);
  void Remove(const FileName& name) { Mention(name, Gathered::Fate::kRemoved); }
  void AddSidecar(std::string_view uri);

  Gathered Finish() &&;

 private:
  using PartitionPtr = std::shared_ptr<const FilePartition>;

  // Null if it is ruled out.
  const PartitionPtr& PartitionOf(std::span<const PartitionValue> values);
  std::optional<Scalar> ParseValue(std::string_view text, const Field& column) const;
  void Mention(const FileName& name, Gathered::Fate fate);

  const GatherContext& context_;
  const KeySet* superseded_;
  StatisticsReader statistics_;
  bool judges_partitions_;
  PartitionMemo partitions_;
  std::vector<std::string_view> texts_;  // By partition column.
  std::string joined_texts_;
  std::vector<Bounds> bounds_;
  Gathered gathered_;
};

}  // namespace lakesift::delta
