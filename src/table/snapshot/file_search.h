#pragma once

#include <map>

#include "column/type_traits.h"
#include "table/snapshot/data_file.h"
#include "table/table_source.h"

// Choosing files by their partitions and their statistics.

namespace lakesift {

// A request in terms of a layout. Immutable.
class FileSearch {
 public:
  // A flat field whose bounds are wanted.
  struct Target {
    FieldPath path;
    const TableField* field;
    std::optional<WholeRange> range{};
  };

  // For the fields that the request tests or ranks by. Both must outlive this.
  FileSearch(const Layout& layout, const Request& request);
  // Only for the bounds of `targets` in all files.
  FileSearch(std::vector<Target> targets, size_t threads);

  const Filter& filter() const { return *filter_; }
  size_t threads() const { return threads_; }
  bool needs_deletes() const { return needs_deletes_; }
  std::span<const Target> targets() const { return targets_; }
  std::optional<size_t> TargetOf(size_t slot) const { return target_of_slot_[slot]; }

  bool HasTarget(int32_t field) const;
  const std::optional<Ranking>& ranking() const { return ranking_; }
  std::optional<size_t> RankedTarget() const {
    return ranking_ ? TargetOf(ranking_->slot) : std::nullopt;
  }

  // What is sound of the bounds that metadata states for a target, with what the partition adds.
  Bounds Complete(size_t target, Bounds stated, const FilePartition& partition) const;
  // What statistics say of a field that is null in `nulls` of a file's `rows`. Writers count those
  // of nested fields in different ways.
  static Bounds OfNullCount(const Target& target, std::optional<uint64_t> nulls,
                            std::optional<uint64_t> rows);

 private:
  const Filter* filter_ = nullptr;
  size_t threads_;
  bool needs_deletes_ = true;
  std::optional<Ranking> ranking_;
  std::vector<Target> targets_;
  std::vector<std::optional<size_t>> target_of_slot_;
};

// Use from one thread at a time.
class FileJudge {
 public:
  using TargetBounds = std::function<Bounds(size_t target)>;

  // `search` must outlive this.
  explicit FileJudge(const FileSearch& search) : search_(search) {}

  bool MayPass(const FilePartition& partition);
  bool MayPass(const TargetBounds& bounds_of) const;
  bool AllPass(const FilePartition& partition, const TargetBounds& bounds_of) const;

 private:
  Verdict JudgeBy(const Predicate& predicate, const TargetBounds& bounds_of) const;
  // Nothing unless all that it reads is constant in the partition.
  std::optional<bool> Evaluate(const Predicate& predicate, const FilePartition& partition) const;
  bool MissesBuckets(const Predicate& predicate, const FilePartition& partition);

  const FileSearch& search_;
  // Ascending, by an equality and a number of buckets.
  std::map<std::pair<const Predicate*, uint32_t>, std::vector<uint32_t>> wanted_buckets_;
};

// Judges each partition once, and lets its files share it. Use from one thread at a time.
class PartitionMemo {
 public:
  // `search` must outlive this. Without one, no partition is ruled out.
  explicit PartitionMemo(const FileSearch* search) {
    if (search != nullptr) judge_.emplace(*search);
  }

  // The partition that `read` gives, or gave for the same `stored` bytes. Null if it is ruled out.
  // The result lasts until the next call.
  const std::shared_ptr<const FilePartition>& Find(std::string_view stored,
                                                   const std::function<FilePartition()>& read);

 private:
  struct Known {
    std::string stored;
    std::shared_ptr<const FilePartition> partition;
    bool is_set = false;
  };

  std::optional<FileJudge> judge_;
  std::vector<Known> known_;  // By hash. The later of two takes the place.
};

}  // namespace lakesift
