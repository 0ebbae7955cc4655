#include "source/delta/replay.h"

#include <algorithm>
#include <unordered_set>

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "source/delta/json_actions.h"
#include "table/metadata_files.h"

namespace lakesift::delta {
namespace {

constexpr uint64_t kMostKeptBytes = uint64_t{4} << 20;

using Fate = Gathered::Fate;

bool IsJson(const std::string& path) { return path.ends_with(".json"); }

// Drops the files of `piece` that a newer commit has spoken of, and adds the others to `seen`.
void KeepLive(Gathered& piece, KeySet& seen, const FileSearch& search) {
  FoundFiles& found = piece.found;
  std::vector<size_t> live;
  size_t next = 0;
  for (const auto& [key, fate] : piece.mentions) {
    if (fate == Fate::kRemoved) continue;
    const bool is_live = seen.Insert(key);
    if (fate == Fate::kKept && is_live) live.push_back(next);
    if (fate == Fate::kKept) ++next;
    if (fate == Fate::kSkippedByPartition && !is_live) --found.skipped_by_partition;
    if (fate == Fate::kSkippedByStatistics && !is_live) --found.skipped_by_statistics;
  }
  found.Keep(live);
  found.DropOutranked(search);
}

void CheckEachIsAddedOnce(std::span<const DataFile> files) {
  if (std::ranges::none_of(files, [](const DataFile& file) { return file.deletes != nullptr; }))
    return;
  std::unordered_set<std::string_view> paths;
  for (const DataFile& file : files) {
    if (!paths.insert(file.file.path).second)
      FailBadData(
          "the log adds {} with a new deletion vector, and does not remove it with the old one",
          file.file.path);
  }
}

}  // namespace

void Replay::Header::FillIn(Header older) {
  if (protocol.is_null()) protocol = std::move(older.protocol);
  if (!metadata.is_null()) return;
  metadata = std::move(older.metadata);
  origin = std::move(older.origin);
}

Replay::Replay(Storage& storage, LogSegment segment)
    : storage_(storage),
      segment_(std::move(segment)),
      kept_commits_(segment_.commits.size()),
      kept_parts_(segment_.checkpoint.size()) {
  Header header = SearchCommits();
  if (!header.is_complete()) header.FillIn(SearchCheckpoint());
  if (!header.is_complete()) {
    FailBadData("{}: it has no {} action",
                segment_.checkpoint.empty() ? segment_.commits[0] : segment_.checkpoint[0],
                header.protocol.is_null() ? "protocol" : "metaData");
  }
  definition_ = WithPlace(
      [&] { return header.origin; },
      [&] { return AsBadData([&] { return Definition::Of(header.protocol, header.metadata); }); });
}

Replay::Header Replay::SearchJson(const std::string& path, std::optional<Lines>& kept) {
  return WithPlace(
      [&] { return path; },
      [&] {
        const JsonFile file(storage_, path);
        std::vector<Header> headers(file.pieces());
        ParallelFor(headers.size(), [&](size_t i) {
          Lines lines = file.Piece(i);
          headers[i] = {lines.Find("protocol"), lines.Find("metaData"), path};
          if (headers.size() == 1 && (kept_bytes_ += lines.text.size()) <= kMostKeptBytes)
            kept = std::move(lines);
        });
        for (size_t i = headers.size() - 1; i-- > 0;) headers.back().FillIn(std::move(headers[i]));
        return std::move(headers.back());
      });
}

Replay::Header Replay::SearchCommits() {
  Header header;
  for (size_t end = segment_.commits.size(); end > 0 && !header.is_complete();) {
    std::vector<Header> wave(std::min(end, 4 * kRemoteJobs));
    ParallelFor(wave.size(), [&](size_t i) {
      wave[i] = SearchJson(segment_.commits[end - 1 - i], kept_commits_[end - 1 - i]);
    });
    for (Header& older : wave) header.FillIn(std::move(older));
    end -= wave.size();
  }
  return header;
}

Replay::Header Replay::SearchCheckpoint() {
  std::vector<Header> parts(segment_.checkpoint.size());
  ParallelFor(parts.size(), [&](size_t i) {
    const std::string& path = segment_.checkpoint[i];
    if (std::optional<Lines> unused; IsJson(path)) {
      parts[i] = SearchJson(path, unused);
      return;
    }
    const CheckpointFile& file = kept_parts_[i].emplace(storage_, path);
    parts[i] = {file.Find("protocol", "minReaderVersion"), file.Find("metaData", "schemaString"),
                path};
  });
  Header header;
  for (Header& part : parts) header.FillIn(std::move(part));
  return header;
}

std::vector<Gathered> Replay::GatherJson(const std::string& path, const std::optional<Lines>& kept,
                                         const GatherContext& context,
                                         const KeySet* superseded) const {
  return WithPlace([&] { return path; },
                   [&] {
                     const std::optional<JsonFile> file =
                         kept ? std::nullopt : std::optional(JsonFile(storage_, path));
                     std::vector<Gathered> pieces(file ? file->pieces() : 1);
                     std::vector<ActionCounts> counts(pieces.size());
                     ParallelFor(pieces.size(), [&](size_t i) {
                       Gatherer gatherer(context, superseded);
                       counts[i] =
                           GatherLines(file ? file->Piece(i) : kept.value_or(Lines()), gatherer);
                       pieces[i] = std::move(gatherer).Finish();
                     });
                     ActionCounts all;
                     for (const ActionCounts& some : counts) all += some;
                     all.Check();
                     return pieces;
                   });
}

FoundFiles Replay::GatherCheckpoint(const GatherContext& context, const KeySet& superseded) const {
  FoundFiles found;
  std::vector<std::string> paths = segment_.checkpoint;
  for (const bool are_sidecars : {false, true}) {
    std::vector<std::vector<Gathered>> by_file(paths.size());
    ParallelFor(paths.size(), [&](size_t i) {
      const std::optional<CheckpointFile> kept = are_sidecars ? std::nullopt : kept_parts_[i];
      by_file[i] = kept ? kept->Gather(context, superseded)
                   : IsJson(paths[i])
                       ? GatherJson(paths[i], {}, context, &superseded)
                       : CheckpointFile(storage_, paths[i]).Gather(context, superseded);
    });
    paths.clear();
    for (std::vector<Gathered>& pieces : by_file) {
      for (Gathered& piece : pieces) {
        found.Append(std::move(piece.found));
        std::ranges::move(piece.sidecars, std::back_inserter(paths));
      }
    }
  }
  return found;
}

FoundFiles Replay::FindLiveFiles(const GatherContext& context) const {
  std::vector<std::vector<Gathered>> commits(segment_.commits.size());
  ParallelFor(commits.size(), [&](size_t i) {
    commits[i] = GatherJson(segment_.commits[i], kept_commits_[i], context, nullptr);
  });
  size_t mentions = 0;
  for (const std::vector<Gathered>& pieces : commits) {
    for (const Gathered& piece : pieces) mentions += piece.mentions.size();
  }
  KeySet seen(mentions);
  for (size_t commit = commits.size(); commit-- > 0;) {
    // A commit's removals are of what came before it.
    for (Gathered& piece : commits[commit]) KeepLive(piece, seen, context.search);
    for (const Gathered& piece : commits[commit]) {
      for (const auto& [key, fate] : piece.mentions) {
        if (fate == Fate::kRemoved) seen.Insert(key);
      }
    }
  }

  FoundFiles found = GatherCheckpoint(context, seen);
  for (std::vector<Gathered>& pieces : commits) {
    for (Gathered& piece : pieces) found.Append(std::move(piece.found));
  }
  CheckEachIsAddedOnce(found.files);
  found.DropOutranked(context.search);
  // The log's own order changes with each checkpoint, and a row's number in a version must not.
  found.Sort([](const DataFile& a, const DataFile& b) {
    return std::tie(a.sequence, a.file.path) < std::tie(b.sequence, b.file.path);
  });
  if (!segment_.checksum.empty()) CheckAgainstChecksum(found);
  found.notes = {{"log", (segment_.checkpoint.empty() ? "" : "a checkpoint and ") +
                             Plural(commits.size(), "commit")}};
  return found;
}

// A commit that is cut between two lines looks whole.
void Replay::CheckAgainstChecksum(const FoundFiles& found) const {
  uint64_t stated = 0;
  try {
    stated = JsonTree::Parse(ReadWhole(storage_, segment_.checksum).text())["numFiles"].count();
  } catch (const Error& error) {
    // A table is whole without one.
    if (error.kind() == ErrorKind::kCancelled) throw;
    return;
  }
  if (const uint64_t files =
          found.files.size() + found.skipped_by_partition + found.skipped_by_statistics;
      files != stated)
    FailBadData("the log up to {} has {}, but {} says {}",
                segment_.commits.empty() ? segment_.checkpoint[0] : segment_.commits.back(),
                Plural(files, "file"), segment_.checksum, stated);
}

}  // namespace lakesift::delta
