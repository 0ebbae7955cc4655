#include "table/file_list.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "table/paimon/catalog.h"

namespace lakesift {
namespace {

// Its data files hold old and deleted rows too, and only its manifests say which.
void RefuseToEnterPaimon(std::span<const std::string> paths) {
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
}

void Add(FileList& list, const Entry& entry, size_t partition_start) {
  const std::string& shown = list.paths.emplace_back(list.storage->Shown(entry.path));
  if (shown != entry.path) list.secret_paths[list.paths.size() - 1] = entry.path;
  list.partitions.push_back(ParsePartition(shown, partition_start));
  list.sizes.push_back(entry.size);
  list.is_remote |= list.storage->IsRemote(entry.path);
}

// The first file beneath a folder, found without listing more than the way to it.
std::optional<std::string> FirstFileIn(Storage& storage, const std::string& folder,
                                       size_t most_depth) {
  for (const Entry& entry : storage.ListLevels(folder, 1)) {
    if (!entry.is_folder()) return entry.path;
    if (auto file =
            most_depth > 0 ? FirstFileIn(storage, entry.path, most_depth - 1) : std::nullopt)
      return file;
  }
  return std::nullopt;
}

// The folders that every path of a source starts with, up to and including their last "/".
std::string FixedFolders(Storage& storage, const std::string& source, bool is_one_of_many) {
  const std::string shown = storage.Shown(source);
  if (storage.IsFolder(source, is_one_of_many)) return shown.ends_with('/') ? shown : shown + "/";
  return shown.substr(
      0,
      shown.rfind('/', storage.IsPattern(source) ? shown.find_first_of("*?[") : shown.size()) + 1);
}

// Where the folders that give columns start, in the paths of the sources. They are those beneath a
// folder that is given alone. Otherwise the key=value folders at the end of what all sources have
// in common count too, so that a table's columns do not depend on which of its files are listed.
size_t PartitionStart(Storage& storage, const std::vector<std::string>& sources) {
  std::string common = FixedFolders(storage, sources[0], sources.size() > 1);
  if (sources.size() == 1 && !storage.IsPattern(sources[0])) return common.size();
  for (const std::string& source : sources) {
    if (source.starts_with(common) && source.find_first_of("*?[") >= common.size()) continue;
    const std::string folders = FixedFolders(storage, source, true);
    common.erase(std::mismatch(common.begin(), common.end(), folders.begin(), folders.end()).first,
                 common.end());
    common.resize(common.rfind('/') + 1);
  }
  while (common.size() > 1) {
    const size_t start = common.rfind('/', common.size() - 2) + 1;
    if (ParsePartition(common, start).empty()) break;
    common.resize(start);
  }
  return common.size();
}

}  // namespace

std::optional<std::string> PaimonRootOf(Storage& storage, const std::vector<std::string>& sources,
                                        const OpenOptions& options) {
  const bool is_named = EqualsIgnoringCase(options.format, "paimon");
  if (sources.size() == 1 && (is_named || options.format.empty())) {
    if (auto root = paimon::RootOf(storage, sources[0])) return root;
  }
  const PaimonOptions& asked = options.paimon;
  if (sources.empty() || !(is_named || asked.snapshot || asked.tag || asked.as_of || asked.branch ||
                           !asked.options.empty()))
    return std::nullopt;
  if (sources.size() == 1)
    storage.ListFiles(sources[0], false);  // A missing source explains itself.
  Fail(ErrorKind::kInvalidArgument,
       "{}: {} for a Paimon table, which is one folder that has schema/schema-0",
       storage.Shown(sources[0]),
       is_named ? "the format asks" : "snapshot, tag, as_of, branch and options are");
}

FileList FileList::Of(std::shared_ptr<Storage> storage, const std::vector<std::string>& sources,
                      const OpenOptions& options) {
  if (sources.empty()) Fail(ErrorKind::kInvalidArgument, "the list of sources is empty");
  FileList list{std::move(storage)};
  const auto is_pipe = [&](const std::string& source) {
    return !list.storage->IsRemote(source) && IsPipe(source);
  };
  std::vector<std::vector<Entry>> files(sources.size());
  list.storage->ForEachListing(sources[0], sources.size(), [&](size_t i) {
    files[i] = is_pipe(sources[i])
                   ? std::vector<Entry>{{sources[i] == kStandardInput ? "<stdin>" : sources[i]}}
                   : list.storage->ListFiles(sources[i], sources.size() > 1);
  });
  const size_t start = options.hive_partitioning ? (*options.hive_partitioning ? 0 : SIZE_MAX)
                                                 : PartitionStart(*list.storage, sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    if (files[i].empty()) {
      Fail(ErrorKind::kNotFound, "{}: {}", list.storage->Shown(sources[i]),
           list.storage->IsPattern(sources[i]) ? "no file matches the pattern"
                                               : "the folder has no data files");
    }
    if (is_pipe(sources[i])) list.pipes[list.paths.size()] = std::make_shared<Pipe>(sources[i]);
    for (const Entry& file : files[i]) Add(list, file, start);
  }
  RefuseToEnterPaimon(list.paths);
  list.keys = PartitionKeys(list.partitions);
  list.storage->EndListing();
  return list;
}

FileList FileList::Of(std::shared_ptr<Storage> storage, paimon::Listing listing) {
  FileList list{std::move(storage)};
  list.is_remote = list.storage->IsRemote(listing.root);
  for (const paimon::Part& part : listing.parts) {
    Add(list, {part.path(), part.statistics().bytes}, SIZE_MAX);
    for (size_t run = 0; run < part.runs.size() && listing.merges; ++run) {
      for (const paimon::DataFile& file : part.runs[run]) list.merged_paths.push_back(file.path);
    }
  }
  list.paimon = std::make_shared<const paimon::Listing>(std::move(listing));
  list.storage->EndListing();
  return list;
}

FileList FileList::Of(const std::vector<std::string>& sources, const OpenOptions& options) {
  const auto storage = std::make_shared<Storage>(options.storage);
  const std::optional<std::string> root = PaimonRootOf(*storage, sources, options);
  return root ? Of(storage, paimon::Catalog(*storage, *root, options).List(nullptr))
              : Of(storage, sources, options);
}

FileList FileList::Outline(std::shared_ptr<Storage> storage,
                           const std::vector<std::string>& sources, const OpenOptions& options) {
  constexpr size_t kMostLevels = 16;
  FileList list{std::move(storage)};
  Storage& files = *list.storage;
  const bool is_one_folder = sources.size() == 1 && !options.hive_partitioning &&
                             files.IsFolder(sources[0], false) &&
                             files.Shown(sources[0]) == sources[0];
  const std::optional<std::string> first =
      is_one_folder ? FirstFileIn(files, sources[0], kMostLevels) : std::nullopt;
  list.partition_start = first ? PartitionStart(files, sources) : 0;
  if (!first || ParsePartition(*first, list.partition_start).empty())
    return Of(list.storage, sources, options);

  list.is_outline = true;
  const std::string first_folder = first->substr(0, first->rfind('/') + 1);
  for (const Entry& entry : files.ListLevels(
           sources[0], std::count(first->begin() + list.partition_start, first->end(), '/'))) {
    // Folders that come before the first file have none.
    if (entry.path < first_folder) continue;
    for (const Entry& one :
         entry.path == first_folder ? files.ListFiles(entry.path, false) : std::vector{entry})
      Add(list, one, list.partition_start);
  }
  list.keys = PartitionKeys(list.partitions);
  files.EndListing();
  return list;
}

FileList FileList::Of(std::shared_ptr<Source> source) {
  if (!source) Fail(ErrorKind::kInvalidArgument, "the source is null");
  return {.paths = {source->name()},
          .partitions = {{}},
          .sizes = {{}},
          .source = std::make_shared<const SourceFile>(std::move(source))};
}

FileList FileList::Expanded(std::span<const uint32_t> kept) const {
  FileList list{.storage = storage, .keys = keys};
  std::vector<std::vector<Entry>> files(paths.size());
  storage->ForEachListing(paths[0], kept.size(), [&](size_t i) {
    if (IsUnlisted(kept[i])) files[kept[i]] = storage->ListFiles(paths[kept[i]], false);
  });
  for (size_t entry = 0; entry < paths.size(); ++entry) {
    if (!IsUnlisted(entry)) {
      files[entry] = {{paths[entry], sizes[entry]}};
    } else if (!std::binary_search(kept.begin(), kept.end(), entry)) {
      ++list.folders_skipped;
    }
    for (const Entry& file : files[entry]) Add(list, file, partition_start);
  }
  // A key that only deeper folders have is still a column.
  for (Field& key : PartitionKeys(list.partitions)) {
    if (std::none_of(keys.begin(), keys.end(),
                     [&](const Field& known) { return known.name == key.name; }))
      list.keys.push_back(std::move(key));
  }
  return list;
}

bool FileList::HasStrayPaimonFiles() const {
  if (paimon || source || paths.empty()) return false;
  // Paimon names a data file by a prefix, a UUID and a count.
  static const LazyRE2 kDataFile = {R"((?:^|/)bucket-\d+/[^/]*[0-9a-f-]{36}-\d+\.[^/]+$)"};
  const auto is_data_file = [](const std::string& path) {
    return path.find("bucket-") != std::string::npos && RE2::PartialMatch(path, *kDataFile);
  };
  // The bucket may be the working folder.
  std::error_code ignored;
  return std::ranges::any_of(paths, is_data_file) ||
         (!is_remote &&
          is_data_file(std::filesystem::absolute(LocationOf(0), ignored).lexically_normal()));
}

const std::string& FileList::LocationOf(size_t file) const {
  const auto secret = secret_paths.find(file);
  if (part) return part->secret_location.empty() ? part->location : part->secret_location;
  return secret != secret_paths.end() ? secret->second : paths[file];
}

}  // namespace lakesift
