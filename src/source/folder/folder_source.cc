#include "source/folder/folder_source.h"

#include <algorithm>
#include <map>

#include "base/terminal_text.h"
#include "base/text.h"
#include "io/listing.h"
#include "source/folder/enclosing_table.h"
#include "source/folder/partitions.h"
#include "source/folder/stray_files.h"

namespace lakesift::folder {
namespace {

constexpr const char* kShownStandardInput = "<stdin>";

std::vector<std::string> PathsOf(std::span<const Entry> entries) {
  std::vector<std::string> paths;
  for (const Entry& entry : entries) paths.push_back(entry.path);
  return paths;
}

// The first file beneath a folder, found without listing more than the way to it.
std::optional<std::string> FirstFileIn(Storage& storage, const std::string& folder,
                                       const std::string& pattern, size_t most_depth,
                                       size_t& most_listings) {
  if (most_listings == 0) return std::nullopt;
  --most_listings;
  for (const Entry& entry : storage.ListLevels(folder, 1, pattern)) {
    if (!entry.is_folder()) return entry.path;
    if (most_depth == 0) continue;
    if (auto file = FirstFileIn(storage, entry.path, pattern, most_depth - 1, most_listings))
      return file;
    if (most_listings == 0) break;
  }
  return std::nullopt;
}

// Whether it is a remote pattern that ranges over folders, none of them hidden.
bool MayOutlinePattern(const Storage& storage, const std::string& source) {
  if (!storage.IsRemote(source) || !storage.IsPattern(source)) return false;
  const std::string rest = source.substr(source.rfind('/', FindWildcard(source)));
  return (std::ranges::count(rest, '/') > 1 || rest.find('=') != std::string::npos) &&
         rest.find("/.") == std::string::npos && rest.find("/_") == std::string::npos;
}

// The folders that every path of a source starts with, up to and including their last "/".
std::string FixedFolders(Storage& storage, const std::string& source, bool is_one_of_many) {
  const std::string shown = storage.Shown(source);
  if (storage.IsFolder(source, is_one_of_many)) return shown.ends_with('/') ? shown : shown + "/";
  return shown.substr(
      0, shown.rfind('/', storage.IsPattern(source) ? FindWildcard(shown) : shown.size()) + 1);
}

// Where the folders that give columns start, in the paths of the sources. They are those beneath a
// folder that is given alone. Otherwise the key=value folders at the end of what all sources have
// in common count too, so that a table's columns do not depend on which of its files are listed.
size_t PartitionStart(Storage& storage, const std::vector<std::string>& sources) {
  std::string common = FixedFolders(storage, sources[0], sources.size() > 1);
  if (sources.size() == 1 && !storage.IsPattern(sources[0])) return common.size();
  for (const std::string& source : sources) {
    if (source.starts_with(common) && FindWildcard(source) >= common.size()) continue;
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

class FolderSource final : public TableSource {
 public:
  FolderSource(std::shared_ptr<Storage> storage, OpenOptions options)
      : storage_(std::move(storage)), options_(std::move(options)) {}

  // One of these three is called first. The second returns false if there is nothing to outline.
  void List(const std::vector<std::string>& sources);
  bool Outline(const std::string& source);
  void Restore(const StoredPart& part);

  const Listing& listing() const override { return listing_; }

  TableFile Open(size_t part, const OpenOptions& options, const Expected& expected,
                 Counters& counters) const override;
  TableSourcePtr Expand(const Request& request, std::span<const uint32_t> kept) const override;

  StoredPart Store(size_t part) const override {
    const Part& own = listing_.parts[part];
    return {own.path, own.partition, {}, {0, storage_->Absolute(own.path), own.secret_location}};
  }

  void ExpectFullScan() const override {
    if (!listing_.is_remote || listing_.parts.size() < 2) return;
    std::vector<std::string> locations;
    for (size_t part = 0; part < std::min(listing_.parts.size(), kRemoteJobs); ++part)
      locations.push_back(listing_.parts[part].location());
    storage_->OpenAhead(locations);
  }

 private:
  std::vector<Entry> DataFilesOf(const std::string& source, const std::vector<Entry>& found);
  std::vector<Entry> FilesIn(const std::string& folder) const;
  void Add(const Entry& entry);
  void AddDoubt(std::optional<std::string> warning);
  void NoteCopy(const std::vector<std::string>& paths);
  void FindKeys();
  void EndListing();

  std::shared_ptr<Storage> storage_;
  OpenOptions options_;
  Listing listing_;
  std::string pattern_;                            // Of an outline that is not of a whole folder.
  std::map<size_t, std::shared_ptr<Pipe>> pipes_;  // By part.
  size_t partition_start_ = 0;                     // Where the folders that give columns start.
  std::vector<std::string> doubts_;
  std::vector<std::string> left_out_;  // Stray files that could hold rows.
};

void FolderSource::AddDoubt(std::optional<std::string> warning) {
  if (warning && std::ranges::count(doubts_, *warning) == 0) doubts_.push_back(std::move(*warning));
}

void FolderSource::NoteCopy(const std::vector<std::string>& paths) {
  if (const std::string* copy = FindCopy(paths)) {
    AddDoubt(storage_->Shown(*copy) +
             " is named like a copy of another file, and both were read; a glob or a list of "
             "files can leave it out");
  }
}

// The data among what a folder or a pattern gave. Throws if there is none.
std::vector<Entry> FolderSource::DataFilesOf(const std::string& source,
                                             const std::vector<Entry>& found) {
  if (options_.format.empty()) AddDoubt(CheckForEnclosingTable(*storage_, source, PathsOf(found)));
  std::vector<Entry> files = found;
  const size_t known = left_out_.size();
  DropStrayFiles(files, options_.format, left_out_);
  if (!files.empty()) return files;

  // A pattern such as *.bak says what it wants.
  const bool is_pattern = storage_->IsPattern(source);
  std::ranges::copy_if(found, std::back_inserter(files), [&](const Entry& entry) {
    return is_pattern || IsOnlyOutOfPlace(entry.path, options_.format);
  });
  left_out_.resize(known);
  if (!files.empty()) return files;
  Fail(ErrorKind::kNotFound, "{}: {}", storage_->Shown(source),
       is_pattern ? "no file matches the pattern"
       : found.empty()
           ? "the folder has no data files"
           : fmt::format("the folder has no data files; to read one such as {}, name it",
                         storage_->Shown(found[0].path)));
}

std::vector<Entry> FolderSource::FilesIn(const std::string& folder) const {
  std::vector<Entry> files = storage_->ListFiles(folder, false);
  if (!pattern_.empty()) KeepPossibleMatches(pattern_, files);
  return files;
}

void FolderSource::Add(const Entry& entry) {
  const std::string& shown = listing_.files.emplace_back(storage_->Shown(entry.path));
  listing_.parts.push_back({.path = shown,
                            .secret_location = shown != entry.path ? entry.path : "",
                            .partition = ParsePartition(shown, partition_start_),
                            .size = {.bytes = entry.size},
                            .is_remote = storage_->IsRemote(entry.path),
                            // A URL that names a file may end in "/" too.
                            .is_unlisted = listing_.is_outline && entry.is_folder()});
  listing_.is_remote |= listing_.parts.back().is_remote;
}

void FolderSource::FindKeys() {
  for (std::string& warning : SettleNullWords(listing_.parts, options_.text.null_values))
    AddDoubt(std::move(warning));
  listing_.keys = PartitionKeys(listing_.parts);
}

void FolderSource::EndListing() {
  constexpr size_t kMostShown = 3;
  storage_->EndListing();
  listing_.warnings = doubts_;
  if (left_out_.empty()) return;
  std::vector<std::string> shown;
  for (const std::string& path : left_out_) shown.push_back(storage_->Shown(path));
  std::ranges::sort(shown);
  listing_.warnings.push_back(fmt::format(
      "left out {} named as unfinished, a backup, a description or of another format: {}; to read "
      "such a file, name it in a list of sources",
      Plural(left_out_.size(), "file"), Listed(std::move(shown), kMostShown)));
}

void FolderSource::List(const std::vector<std::string>& sources) {
  const auto is_pipe = [&](const std::string& source) {
    return !storage_->IsRemote(source) && IsPipe(source);
  };
  std::vector<std::vector<Entry>> files(sources.size());
  storage_->ForEachListing(sources[0], sources.size(), [&](size_t i) {
    files[i] =
        is_pipe(sources[i])
            ? std::vector<Entry>{{sources[i] == kStandardInput ? kShownStandardInput : sources[i]}}
            : storage_->ListFiles(sources[i], sources.size() > 1);
  });
  partition_start_ = options_.hive_partitioning ? (*options_.hive_partitioning ? 0 : SIZE_MAX)
                                                : PartitionStart(*storage_, sources);
  std::vector<std::string> named;
  for (size_t i = 0; i < sources.size(); ++i) {
    CheckCancelled();
    if (is_pipe(sources[i])) {
      pipes_[listing_.parts.size()] = std::make_shared<Pipe>(sources[i]);
      listing_.is_repeatable = false;
      if (sources[i] == kStandardInput) listing_.other_inputs.emplace_back("/dev/stdin");
    } else if (files[i].size() == 1 && files[i][0].path == sources[i]) {
      named.push_back(storage_->Shown(sources[i]));
    } else {
      files[i] = DataFilesOf(sources[i], files[i]);
      NoteCopy(PathsOf(files[i]));
    }
    for (const Entry& file : files[i]) Add(file);
  }
  if (options_.format.empty()) AddDoubt(CheckForEnclosingTable(*storage_, "", named));
  AddDoubt(CheckForReadableTable(*storage_, listing_.files));
  FindKeys();
  EndListing();
}

bool FolderSource::Outline(const std::string& source) {
  constexpr size_t kMostLevels = 16;
  if (MayOutlinePattern(*storage_, source)) pattern_ = source;
  if (options_.hive_partitioning || (pattern_.empty() && !storage_->IsFolder(source, false)) ||
      storage_->Shown(source) != source)
    return false;
  const std::string folder = FixedFolders(*storage_, source, false);
  // The first match of a pattern may lie anywhere.
  size_t most_listings = pattern_.empty() ? SIZE_MAX : kMostLevels;
  const auto first = FirstFileIn(*storage_, folder, pattern_, kMostLevels, most_listings);
  // A name that exists is no pattern.
  const auto is_literal = [](const Entry& entry) { return HasWildcard(entry.path); };
  if (!first || ParsePartition(*first, folder.size()).empty() ||
      (!pattern_.empty() && std::ranges::any_of(storage_->ListLevels(folder, 1), is_literal)))
    return false;
  partition_start_ = PartitionStart(*storage_, {source});

  listing_.is_outline = true;
  const std::string first_folder = first->substr(0, first->rfind('/') + 1);
  const size_t depth = std::count(first->begin() + std::ssize(folder), first->end(), '/');
  std::vector<Entry> entries;
  for (const Entry& entry : storage_->ListLevels(folder, depth, pattern_)) {
    // Folders that come before the first file have none.
    if (entry.path < first_folder) continue;
    std::ranges::move(entry.path == first_folder ? FilesIn(entry.path) : std::vector{entry},
                      std::back_inserter(entries));
  }
  if (options_.format.empty())
    AddDoubt(CheckForEnclosingTable(*storage_, source, PathsOf(entries)));
  DropStrayFiles(entries, options_.format, left_out_);
  if (entries.empty() || entries[0].is_folder()) return false;
  for (const Entry& entry : entries) Add(entry);
  FindKeys();
  EndListing();
  return true;
}

TableSourcePtr FolderSource::Expand(const Request& /*request*/,
                                    std::span<const uint32_t> kept) const {
  const std::vector<Part>& parts = listing_.parts;
  std::vector<std::vector<Entry>> files(parts.size());
  storage_->ForEachListing(parts[0].path, kept.size(), [&](size_t i) {
    if (parts[kept[i]].is_unlisted) files[kept[i]] = FilesIn(parts[kept[i]].path);
  });

  const auto whole = std::make_shared<FolderSource>(storage_, options_);
  Listing& listing = whole->listing_;
  listing.keys = listing_.keys;
  whole->partition_start_ = partition_start_;
  whole->doubts_ = doubts_;
  whole->left_out_ = left_out_;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].is_unlisted) {
      files[i] = {{parts[i].path, parts[i].size.bytes}};
    } else if (!std::ranges::binary_search(kept, i)) {
      listing.other_inputs.push_back(parts[i].path);
      ++listing.skipped.folders_skipped_by_partition;
    }
    DropStrayFiles(files[i], options_.format, whole->left_out_);
    for (const Entry& file : files[i]) {
      whole->Add(file);
      // Only the outline has seen every value, and so knows which words are null.
      for (const KeyValue& known : parts[i].partition) {
        for (KeyValue& own : listing.parts.back().partition) {
          if (!known.value && own.key == known.key) own.value.reset();
        }
      }
    }
  }
  whole->AddDoubt(CheckForReadableTable(*storage_, listing.files));
  whole->NoteCopy(listing.files);
  whole->EndListing();

  // A key that only deeper folders have is still a column.
  const auto is_known = [&](const Field& key) {
    return std::ranges::count(listing_.keys, key.name, &Field::name) > 0;
  };
  return std::ranges::all_of(PartitionKeys(listing.parts), is_known) ? whole : nullptr;
}

void FolderSource::Restore(const StoredPart& part) {
  const FileRange& range = part.range;
  listing_ = {.files = {part.path},
              .other_inputs = {range.location},
              .range = range,
              .is_remote = storage_->IsRemote(range.location)};
  listing_.parts = {
      {.path = part.path,
       .secret_location = range.secret_location.empty() ? range.location : range.secret_location,
       .partition = part.partition,
       .size = {.bytes = range.version.size},
       .is_remote = listing_.is_remote}};
  for (const std::string& key : part.keys) listing_.keys.push_back({key});
}

TableFile FolderSource::Open(size_t part, const OpenOptions& options, const Expected& expected,
                             Counters& counters) const {
  const Part& own = listing_.parts[part];
  const auto open = [&] {
    if (!pipes_.contains(part))
      return TableFile::Of(*storage_, own.location(), storage_->Open(own.location(), counters),
                           options, expected, counters,
                           listing_.range ? &*listing_.range : nullptr);
    TableFile file{ReadMetadata(pipes_.at(part), own.path, options, expected, counters)};
    if (file.connect) file.version = file.connect()->version();
    return file;
  };
  TableFile file = WithPlace([&] { return own.path; }, open);
  file.path = own.path;
  return file;
}

}  // namespace

TableSourcePtr Open(const std::shared_ptr<Storage>& storage,
                    const std::vector<std::string>& sources, const OpenOptions& options,
                    bool may_outline) {
  // Only the whole listing can give the schema of a union.
  if (may_outline && sources.size() == 1 && (options.schema || !options.union_by_name)) {
    const auto outline = std::make_shared<FolderSource>(storage, options);
    if (outline->Outline(sources[0])) return outline;
  }
  const auto source = std::make_shared<FolderSource>(storage, options);
  source->List(sources);
  return source;
}

TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options) {
  const auto source = std::make_shared<FolderSource>(std::make_shared<Storage>(options), options);
  source->Restore(part);
  return source;
}

}  // namespace lakesift::folder
