#pragma once

#include "source/delta/checkpoint.h"
#include "source/delta/json_file.h"
#include "source/delta/log.h"

namespace lakesift::delta {

// Goes through the files of one version. Errors name the file. Thread-safe. Use it in a task.
class Replay {
 public:
  // Reads back as far as the protocol and the metadata. `storage` must outlive this.
  Replay(Storage& storage, LogSegment segment);

  const LogSegment& segment() const { return segment_; }
  const Definition& definition() const { return definition_; }
  // Those that have been added and not removed, oldest first.
  FoundFiles FindLiveFiles(const GatherContext& context) const;

 private:
  struct Header {
    bool is_complete() const { return !protocol.is_null() && !metadata.is_null(); }
    // With what an earlier part of the log says.
    void FillIn(Header older);

    JsonTree protocol{};
    JsonTree metadata{};
    std::string origin{};  // The file that has the metadata.
  };

  Header SearchJson(const std::string& path, std::optional<Lines>& kept);
  Header SearchCommits();
  Header SearchCheckpoint();

  std::vector<Gathered> GatherJson(const std::string& path, const std::optional<Lines>& kept,
                                   const GatherContext& context, const KeySet* superseded) const;
  FoundFiles GatherCheckpoint(const GatherContext& context, const KeySet& superseded) const;
  void CheckAgainstChecksum(const FoundFiles& found) const;

  Storage& storage_;
  LogSegment segment_;
  // What was read in search of the definition need not be fetched again.
  std::vector<std::optional<Lines>> kept_commits_;
  std::vector<std::optional<CheckpointFile>> kept_parts_;
  std::atomic<uint64_t> kept_bytes_ = 0;
  Definition definition_;
};

}  // namespace lakesift::delta
