#pragma once

#include <map>

#include "io/storage.h"

namespace lakesift::delta {

inline constexpr std::string_view kLogFolder = "_delta_log";

// The files that make up one version.
struct LogSegment {
  int64_t version = 0;
  std::vector<std::string> checkpoint{};  // Its parts; empty if the commits start at version 0.
  std::vector<std::string> commits{};     // Those after it, oldest first.
  std::string checksum{};                 // Empty if the version has none.
};

// What a table's log folder held when it was listed. Immutable.
class Log {
 public:
  // `root` ends in "/". With `needs_all` false, it may leave out what precedes the last checkpoint.
  Log(Storage& storage, const std::string& root, bool needs_all);

  const std::string& folder() const { return folder_; }
  bool is_whole() const { return is_whole_; }
  int64_t newest() const { return newest_; }
  const std::map<int64_t, Entry>& commits() const { return commits_; }

  // Throws for a version that is not there, has expired, or needs a file that is missing.
  LogSegment SegmentOf(int64_t version) const;

 private:
  void List(Storage& storage, int64_t from);
  void AddCheckpointPart(int64_t version, std::string_view rest, const std::string& path);
  std::string CommitPath(int64_t version) const;
  [[noreturn]] void FailMissing(int64_t version, int64_t missing) const;

  std::string folder_;
  bool is_whole_ = true;
  int64_t newest_ = -1;
  std::map<int64_t, Entry> commits_;
  std::map<int64_t, std::vector<std::string>> checkpoints_;  // The complete ones.
  // Of the others: by version and the number of parts, those that have been seen.
  std::map<std::pair<int64_t, int64_t>, std::map<int64_t, std::string>> parts_;
  // Those that a writer has only begun, or left empty.
  std::map<int64_t, std::string> empty_checkpoints_;
  std::map<int64_t, std::string> checksums_;
};

}  // namespace lakesift::delta
