#pragma once

#include <map>
#include <set>

#include "base/runtime/lasting_mutex.h"
#include "io/remote_store.h"
#include "lakesift/error.h"
#include "lakesift/open_options.h"

namespace lakesift {

// With a "/" at its end.
std::string AsFolder(const std::string& path);

// Keeps the files that match, and the folders that may hold one. Requires all to lie beneath the
// folders that the pattern starts with.
void KeepPossibleMatches(const std::string& pattern, std::vector<Entry>& entries);

enum class Cloud : uint8_t { kNone, kS3, kGoogle, kAzure };

// Whose object store a path's scheme names.
Cloud CloudOf(std::string_view path);

// Where a table's sources are: on this machine, at URLs, or in a user's file system. Thread-safe.
//
// Folders and patterns give their entries in byte order of their paths, without names that start
// with "." or, unless they hold a "=", with "_".
class Storage {
 public:
  // Contacts nothing.
  explicit Storage(const OpenOptions& options);

  // Null for none.
  const std::shared_ptr<CacheTiers>& cache() const { return cache_; }
  // No other storage of this process has it.
  uint64_t serial() const { return serial_; }

  const StorageOptions& options() const { return options_; }

  bool IsRemote(const std::string& path) const;
  // A path that holds whatever the working folder.
  std::string Absolute(const std::string& path) const;
  // What may be shown and stored of a path: a URL loses what could be secret.
  std::string Shown(const std::string& path) const;

  // The sources, with the path of each file: URL in its place.
  std::vector<std::string> WithoutFileUrls(std::vector<std::string> sources) const;

  // Whether it has *, ?, [...] or **, and is not just the name of something local.
  bool IsPattern(const std::string& source) const;
  // With `is_one_of_many`, a remote name with an extension is taken for a file's without asking.
  bool IsFolder(const std::string& source, bool is_one_of_many);

  // The files that a source names: a file itself, all files beneath a folder, or the matches of a
  // pattern. A folder or a pattern may give none.
  std::vector<Entry> ListFiles(const std::string& source, bool is_one_of_many);
  // What a folder holds down to `depth` levels of folders. Those of the last level are among the
  // entries, and are not looked into. A remote folder is narrowed by `pattern`, unless that is
  // empty.
  std::vector<Entry> ListLevels(const std::string& folder, size_t depth,
                                const std::string& pattern = "");
  // What is directly in a folder, in any order; nothing if there is none. Hidden names, and those
  // up to `after`, may be left out. A local entry has only its path, with no "/" for a folder.
  std::vector<Entry> ListQuickly(const std::string& folder, const std::string& after = "");
  // Whether `source` is a folder with a folder of this name in it, hidden or not. A remote listing
  // stops there; one that runs to its end is kept.
  bool HasSubfolder(const std::string& source, const std::string& name);

  // Whether `folder` holds something, hidden or not, whose name ends in `ending`. It makes no
  // request: of remote storage it knows only what listings have shown since the last EndListing.
  bool IsKnownToHold(const std::string& folder, std::string_view ending);
  // Calls `list` with 0 to `count` - 1: side by side, if `example` is remote.
  void ForEachListing(const std::string& example, size_t count,
                      const std::function<void(size_t)>& list) const;
  // Drops the answers that were kept so that listing asks nothing twice.
  void EndListing();

  // Opens remote files side by side, for the next Open of each. That reports any failure.
  void OpenAhead(std::span<const std::string> paths);
  // Errors leave the path to the caller.
  std::shared_ptr<const InputFile> Open(const std::string& path, Counters& counters);

  // Requires a remote path.
  RemoteStore& StoreOf(const std::string& path);

 private:
  std::vector<Entry> Children(RemoteStore& store, const std::string& folder);
  // Notes the entries for IsKnownToHold, and gives them back.
  std::vector<Entry> Noted(std::vector<Entry> entries);
  bool AskIfFolder(RemoteStore& store, const std::string& source);
  // Of all that `folder` holds, keeps and returns what is not hidden.
  std::vector<Entry> KeepChildren(const std::string& folder, std::vector<Entry> entries);

  const StorageOptions options_;
  const std::shared_ptr<CacheTiers> cache_;
  const uint64_t serial_;
  BriefMutex mutex_;
  std::map<std::string_view, std::unique_ptr<RemoteStore>> stores_;  // By scheme.
  std::map<std::string, std::vector<Entry>> children_;
  std::set<std::string> seen_;
  // Files that were opened early, until they are opened in earnest.
  std::map<std::string, std::shared_ptr<const InputFile>> opened_;
  std::map<std::string, Error> refused_;
};

}  // namespace lakesift
