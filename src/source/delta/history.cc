#include "source/delta/history.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "source/delta/json_file.h"
#include "table/versions.h"

namespace lakesift::delta {
namespace {

struct CommitFile {
  Commit commit;
  bool states_its_time = false;
};

CommitFile ReadCommit(Storage& storage, int64_t version, const Entry& entry) {
  return WithPlace(
      [&] { return entry.path; },
      [&] {
        const JsonFile file(storage, entry.path);
        // Writers put it first or last.
        JsonTree info = file.Piece(0).Find("commitInfo");
        for (size_t piece = file.pieces() - 1; info.is_null() && piece > 0; --piece)
          info = file.Piece(piece).Find("commitInfo");
        return AsBadData([&] {
          CommitFile read{{version}, info["inCommitTimestamp"].is_integer()};
          if (info["operation"].is_text()) read.commit.operation = info["operation"].text();
          if (read.states_its_time) {
            read.commit.millis = info["inCommitTimestamp"].integer();
          } else if (const auto& local = file.version().local) {
            read.commit.millis = local->modified.first * 1000 + local->modified.second / 1'000'000;
          } else {
            // A user's file system tells no times.
            read.commit.millis = entry.modified_millis ? *entry.modified_millis
                                                       : info.Required("timestamp").integer();
          }
          return read;
        });
      });
}

// With `trusts_listing`, a file is not read if the listing has its time.
std::vector<Commit> ReadCommits(Storage& storage,
                                std::span<const std::pair<int64_t, Entry>> entries,
                                bool trusts_listing) {
  std::vector<CommitFile> files(entries.size());
  ParallelFor(files.size(), [&](size_t i) {
    const auto& [version, entry] = entries[i];
    files[i] = trusts_listing && entry.modified_millis
                   ? CommitFile{{version, *entry.modified_millis}}
                   : ReadCommit(storage, version, entry);
  });
  std::vector<Commit> commits;
  for (CommitFile& file : files) {
    // Clocks disagree, and a later version is never older.
    if (!file.states_its_time && !commits.empty())
      file.commit.millis = std::max(file.commit.millis, commits.back().millis + 1);
    commits.push_back(std::move(file.commit));
  }
  return commits;
}

}  // namespace

std::vector<Commit> ReadHistory(Storage& storage, const Log& log) {
  const std::vector<std::pair<int64_t, Entry>> entries(log.commits().begin(), log.commits().end());
  return ReadCommits(storage, entries, false);
}

int64_t VersionAt(Storage& storage, const Log& log, int64_t millis) {
  const std::vector<std::pair<int64_t, Entry>> entries(log.commits().begin(), log.commits().end());
  const auto read = [&](const std::pair<int64_t, Entry>& entry) {
    return ReadCommit(storage, entry.first, entry.second);
  };
  // From some version on, commits may state their times. Those come first, since a copy of the
  // table has new times on its files.
  auto stating = entries.end();
  if (!entries.empty() && read(entries.back()).states_its_time)
    stating = std::ranges::partition_point(
        entries, [&](const auto& entry) { return !read(entry).states_its_time; });
  const auto later = std::partition_point(stating, entries.end(), [&](const auto& entry) {
    return read(entry).commit.millis <= millis;
  });
  if (later != stating) return std::prev(later)->first;

  const std::vector<Commit> commits = ReadCommits(storage, {entries.begin(), stating}, true);
  const auto after = std::ranges::upper_bound(commits, millis, {}, &Commit::millis);
  if (after != commits.begin()) return std::prev(after)->snapshot;
  Fail(ErrorKind::kNotFound, "there is no version as of {}; {}", TimeText(millis),
       entries.empty() ? "the log has no commit left"
                       : "the earliest is of " + TimeText(read(entries[0]).commit.millis));
}

}  // namespace lakesift::delta
