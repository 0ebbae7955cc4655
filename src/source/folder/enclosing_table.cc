#include "source/folder/enclosing_table.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/fail.h"
#include "base/runtime/fork_lock.h"
#include "io/listing.h"

namespace lakesift {
namespace {

// What a format keeps in the root folder of a table.
struct Mark {
  std::string_view format;
  std::string_view folder;
  std::string_view ending;  // Of a file in that folder.
  std::string_view data;    // The folder beside it that has the data, if there is one.
  bool deletes_rows = true;
  bool is_readable = false;
};

constexpr Mark kMarks[] = {
    {"a Delta Lake table", "_delta_log/", "", "", true, true},
    {"an Iceberg table", "metadata/", ".metadata.json", "data/", true, true},
    {"an Iceberg table", "metadata/", ".metadata.json.gz", "data/", true, true},
    {"a Hudi table", ".hoodie/", "", ""},
    {"a Lance dataset", "_versions/", ".manifest", "data/"},
    {"the output of a Spark stream", "_spark_metadata/", "", "", false},
};

// Formats that leave no mark above their files, or none that a listing of some is sure to show.
struct Naming {
  std::string_view format;
  std::string_view hint;  // Spares most paths the expression.
  LazyRE2 pattern;        // Matches from the root's last "/" on.
};

const Naming kNamings[] = {
    {"a Hive ACID table",
     "delta_0",
     {R"(((?:/[^/=]+=[^/]*)*/(?:delete_)?delta_\d{7,}_\d{7,}[^/]*/))"}},
    {"a Hive ACID table", "/base_0", {R"(((?:/[^/=]+=[^/]*)*/base_\d{7,}(?:_v\d+)?/))"}},
    {"a DuckLake table", "/ducklake-", {R"(((?:/[^/=]+=[^/]*)*/ducklake-[0-9a-f-]{36}[^/]*$))"}},
    {"a Hudi table",
     "-0_",
     {R"(((?:/[^/=]+=[^/]*)*/[0-9a-f-]{36}-0_\d+-\d+-\d+_\d{14,17}\.[a-z]+$))"}},
};

// An expression that is shared locks inside, and is compiled at its first use.
template <typename... Groups>
bool Matches(const std::string& path, const LazyRE2& pattern, Groups*... groups) {
  const auto no_fork = HoldOffFork();
  return RE2::PartialMatch(path, *pattern, groups...);
}

struct Found {
  std::string_view format;
  std::string root;  // With a "/" at its end.
  bool deletes_rows = true;
  bool is_readable = false;
};

std::string Absolute(const Storage& storage, const std::string& path) {
  if (storage.IsRemote(path)) return path;
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored).lexically_normal();
}

// With its "/"; empty above the top.
std::string_view FolderOf(std::string_view path) {
  return path.size() < 2 ? "" : path.substr(0, path.rfind('/', path.size() - 2) + 1);
}

std::string_view LastName(std::string_view folder) {
  return folder.substr(FolderOf(folder).size());
}

bool IsPartition(std::string_view folder) {
  return LastName(folder).find('=') != std::string_view::npos;
}

// Remote storage shows only what is listed, so the folder that would be the root is listed too.
void LookAbove(Storage& storage, const std::string& source) try {
  const bool is_pattern = storage.IsPattern(source);
  const std::string listed = is_pattern ? source.substr(0, FindWildcard(source))
                                        : source + (source.ends_with('/') ? "" : "/");
  std::string_view root = std::string_view{listed}.substr(0, listed.rfind('/') + 1);
  while (IsPartition(root)) root = FolderOf(root);
  if (LastName(root) == "data/" && !FolderOf(root).ends_with("://"))
    storage.ListLevels(std::string(FolderOf(root)) + "metadata/", 1);
  if (root != listed && !root.empty() && !root.ends_with("://"))
    storage.ListLevels(std::string(root), 1);
} catch (const Error& error) {
  // Credentials may reach no further than the source.
  if (error.kind() == ErrorKind::kCancelled) throw;
}

// With `data`, only for the formats that keep their files in a folder of that name.
std::optional<Found> FindMarkIn(Storage& storage, std::string_view root, std::string_view data) {
  for (const Mark& mark : kMarks) {
    if ((data.empty() || data == mark.data) &&
        storage.IsKnownToHold(std::string(root).append(mark.folder), mark.ending))
      return Found{mark.format, std::string(root), mark.deletes_rows, mark.is_readable};
  }
  return std::nullopt;
}

// Where a link to a local folder leads; or the folder itself.
std::string Followed(const Storage& storage, const std::string& folder) {
  if (storage.IsRemote(folder)) return folder;
  std::error_code error;
  if (!std::filesystem::is_symlink(folder.substr(0, folder.size() - 1), error)) return folder;
  const std::string target = std::filesystem::canonical(folder, error);
  return error ? folder : target + "/";
}

// Each look costs a system call, so it looks only where a root can be.
std::optional<Found> FindByMark(Storage& storage, std::span<const std::string> paths) {
  std::set<std::string_view> folders;
  for (const std::string_view path : paths) {
    std::string_view folder = path.substr(0, path.rfind('/') + 1);
    while (IsPartition(folder)) folder = FolderOf(folder);
    folders.insert(folders.end(), folder);
  }
  std::set<std::string> starts;
  for (const std::string_view listed : folders) {
    const std::string start = Absolute(storage, listed.empty() ? "./" : std::string(listed));
    starts.insert({start, Followed(storage, start)});
  }
  std::set<std::pair<std::string, bool>> visited;
  for (const std::string& start : starts) {
    // Delta may spread its files over folders of two random characters.
    bool may_be_root = true;
    std::string_view below;
    for (std::string_view folder = start; !folder.empty(); folder = FolderOf(folder)) {
      if (IsPartition(folder)) continue;
      if ((may_be_root || below == "data/") && visited.emplace(folder, may_be_root).second) {
        if (auto found = FindMarkIn(storage, folder, may_be_root ? "" : below)) return found;
      }
      below = LastName(folder);
      may_be_root &= below.size() == 3;
    }
  }
  return std::nullopt;
}

// A table that was made from existing files has no folder for its data.
std::optional<Found> FindByListedMetadata(Storage& storage, std::span<const std::string> paths) {
  for (const std::string& path : paths) {
    if (path.ends_with(".metadata.json") && LastName(FolderOf(path)) == "metadata/")
      return FindMarkIn(storage, FolderOf(FolderOf(Absolute(storage, path))), "");
  }
  return std::nullopt;
}

std::optional<Found> FindByName(const Storage& storage, std::span<const std::string> paths) {
  for (const std::string& listed : paths) {
    // The first shows what the working folder is called.
    const bool is_bare = &listed == paths.data() || listed.find('/') == std::string::npos;
    const std::string path = is_bare ? Absolute(storage, listed) : listed;
    for (const Naming& naming : kNamings) {
      re2::StringPiece rest;
      if (path.find(naming.hint) != std::string::npos && Matches(path, naming.pattern, &rest))
        return Found{naming.format,
                     Absolute(storage, path.substr(0, rest.data() - path.data() + 1))};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> CheckForEnclosingTable(Storage& storage, const std::string& source,
                                                  std::span<const std::string> paths) {
  const bool is_listing = !source.empty();
  if (is_listing && storage.IsRemote(source)) LookAbove(storage, source);
  const std::string folder = is_listing && !storage.IsPattern(source)
                                 ? Absolute(storage, source + (source.ends_with('/') ? "" : "/"))
                                 : "";
  std::optional<Found> table = folder.empty() ? std::nullopt : FindMarkIn(storage, folder, "");
  if (!table) table = FindByMark(storage, paths);
  if (!table && !folder.empty()) table = FindByListedMetadata(storage, paths);
  if (!table) table = FindByName(storage, paths);
  if (!table) return std::nullopt;
  const std::string root = storage.Shown(table->root);
  if (table->deletes_rows && !folder.empty() && table->root.starts_with(folder)) {
    Fail(ErrorKind::kUnsupported,
         "{} is {}, which {}; to read its files as they are, with old and "
         "deleted rows, set format (--input-format) to theirs, such as parquet",
         root, table->format,
         table->is_readable ? "must be opened by itself" : "lakesift cannot read");
  }
  return fmt::format(
      "these files are part of {} at {}, so they may hold {}; {}if that is what you want, set "
      "format",
      table->format, root,
      table->deletes_rows ? "old and deleted rows" : "rows that were never committed",
      table->is_readable ? "open that folder instead or, " : "");
}

std::optional<std::string> CheckForReadableTable(const Storage& storage,
                                                 std::span<const std::string> paths) {
  std::string root;
  for (const std::string& path : paths) {
    const size_t end = path.rfind("/snapshot/snapshot-");
    if (end == std::string::npos || path.compare(0, end, root) == 0) continue;
    root = path.substr(0, end);
    if (std::ranges::any_of(paths,
                            [&, schema = root + "/schema/schema-"](const std::string& other) {
                              return other.starts_with(schema);
                            }))
      Fail(ErrorKind::kInvalidArgument,
           "{} is a Paimon table, which must be opened by itself, in the format paimon", root);
  }
  // Paimon names a data file by a prefix, a UUID and a count.
  static const LazyRE2 kDataFile = {R"((?:^|/)bucket-\d+/[^/]*[0-9a-f-]{36}-\d+\.[^/]+$)"};
  const auto is_data_file = [](const std::string& path) {
    return path.find("bucket-") != std::string::npos && Matches(path, kDataFile);
  };
  // The bucket may be the working folder.
  if (std::ranges::none_of(paths, is_data_file) && !is_data_file(Absolute(storage, paths[0])))
    return std::nullopt;
  return "these are data files of a Paimon table, which may hold old and deleted rows; open the "
         "table's own folder, and filter by partition";
}

}  // namespace lakesift
