#include "table/file_list.h"

#include <algorithm>

#include "io/listing.h"

namespace lakesift {
namespace {

void Add(FileList& list, std::string path, Partition partition) {
  list.paths.push_back(std::move(path));
  list.partitions.push_back(std::move(partition));
}

[[noreturn]] void FailNoFiles(const std::string& source) {
  Fail(ErrorKind::kNotFound, "{}: {}", source,
       IsFolder(source) ? "the folder has no data files" : "no file matches the pattern");
}

// The first file beneath a folder, found without listing more than the way to it.
std::optional<std::string> FirstFileIn(const std::string& folder, size_t most_depth) {
  for (const std::string& entry : ListLevels(folder, 1)) {
    if (!entry.ends_with('/')) return entry;
    if (auto file = most_depth > 0 ? FirstFileIn(entry, most_depth - 1) : std::nullopt) return file;
  }
  return std::nullopt;
}

}  // namespace

FileList FileList::Of(const std::vector<std::string>& sources, const OpenOptions& options) {
  if (sources.empty()) Fail(ErrorKind::kInvalidArgument, "the list of sources is empty");
  FileList list;
  const size_t start = options.hive_partitioning ? (*options.hive_partitioning ? 0 : SIZE_MAX)
                                                 : PartitionStart(sources);
  for (const std::string& source : sources) {
    if (IsPipe(source)) {
      list.pipes[list.paths.size()] = std::make_shared<Pipe>(source);
      Add(list, source == kStandardInput ? "<stdin>" : source, {});
      continue;
    }
    const std::vector<std::string> files = ListFiles(source);
    if (files.empty()) FailNoFiles(source);
    for (const std::string& file : files) Add(list, file, ParsePartition(file, start));
  }
  list.keys = PartitionKeys(list.partitions);
  return list;
}

FileList FileList::Outline(const std::vector<std::string>& sources, const OpenOptions& options) {
  constexpr size_t kMostLevels = 16;
  if (sources.size() != 1 || options.hive_partitioning || !IsFolder(sources[0]))
    return Of(sources, options);
  const size_t start = PartitionStart(sources);
  const std::optional<std::string> first = FirstFileIn(sources[0], kMostLevels);
  if (!first || ParsePartition(*first, start).empty()) return Of(sources, options);

  FileList list;
  const std::string first_folder = first->substr(0, first->rfind('/') + 1);
  for (const std::string& entry :
       ListLevels(sources[0], std::count(first->begin() + start, first->end(), '/'))) {
    // Folders that come before the first file have none.
    if (entry < first_folder) continue;
    for (const std::string& path : entry == first_folder ? ListFiles(entry) : std::vector{entry})
      Add(list, path, ParsePartition(path, start));
  }
  list.keys = PartitionKeys(list.partitions);
  return list;
}

FileList FileList::Of(std::shared_ptr<Source> source) {
  if (!source) Fail(ErrorKind::kInvalidArgument, "the source is null");
  FileList list;
  Add(list, source->name(), {});
  list.source = std::make_shared<const SourceFile>(std::move(source));
  return list;
}

FileList FileList::Expanded(std::span<const uint32_t> kept) const {
  FileList list{.keys = keys};
  for (size_t entry = 0; entry < paths.size(); ++entry) {
    const std::string& path = paths[entry];
    if (!path.ends_with('/')) {
      Add(list, path, partitions[entry]);
    } else if (std::binary_search(kept.begin(), kept.end(), entry)) {
      for (const std::string& file : ListFiles(path)) {
        Partition partition = partitions[entry];
        for (KeyValue& deeper : ParsePartition(file, path.size()))
          partition.push_back(std::move(deeper));
        Add(list, file, std::move(partition));
      }
    } else {
      ++list.folders_skipped;
    }
  }
  // A key that only deeper folders have is still a column.
  for (Field& key : PartitionKeys(list.partitions)) {
    if (std::none_of(keys.begin(), keys.end(),
                     [&](const Field& known) { return known.name == key.name; }))
      list.keys.push_back(std::move(key));
  }
  return list;
}

}  // namespace lakesift
