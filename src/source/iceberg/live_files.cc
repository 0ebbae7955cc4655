#include "source/iceberg/live_files.h"

#include <algorithm>

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "source/iceberg/delete_index.h"

namespace lakesift::iceberg {
namespace {

std::vector<ManifestInfo> ListManifests(const TableMetadata& table, const SnapshotInfo& snapshot,
                                        const TablePlace& place) {
  std::vector<ManifestInfo> manifests;
  for (const std::string& path : snapshot.manifests) manifests.push_back({path});
  if (!snapshot.manifest_list.empty()) {
    std::string path = place.PathOf(snapshot.manifest_list);
    manifests = WithPlace([&] { return path; },
                          [&] { return ReadManifestList(place.storage(), path, table); });
  }
  std::ranges::reverse(manifests);
  std::ranges::stable_sort(manifests, {}, &ManifestInfo::sequence);
  return manifests;
}

// Reads each run of each manifest, all side by side, and gives the results in order.
template <typename Result>
std::vector<Result> ReadRuns(std::span<const ManifestInfo* const> manifests,
                             const TableMetadata& table, const TablePlace& place,
                             const std::function<Result(const Manifest&, size_t run)>& read) {
  std::vector<std::vector<Result>> by_manifest(manifests.size());
  ParsedSchemas schemas;
  ParallelFor(manifests.size(), [&](size_t i) {
    std::string path = place.PathOf(manifests[i]->path);
    WithPlace([&] { return path; },
              [&] {
                const Manifest manifest(AvroRecords(place.storage(), path, schemas), *manifests[i],
                                        table);
                by_manifest[i].resize(manifest.runs());
                ParallelFor(manifest.runs(),
                            [&](size_t run) { by_manifest[i][run] = read(manifest, run); });
              });
  });
  std::vector<Result> results;
  for (std::vector<Result>& runs : by_manifest)
    std::ranges::move(runs, std::back_inserter(results));
  return results;
}

bool SaysAnythingOfTargets(const PartitionSpec& spec, const FileSearch& search) {
  return std::ranges::any_of(spec.fields, [&](const PartitionField& field) {
    return field.source != nullptr && search.HasTarget(field.source->id);
  });
}

// The files keep their recorded paths.
FoundFiles ReadDataFiles(const Manifest& manifest, size_t run, const FileSearch& search,
                         bool has_deletes) {
  FoundFiles found;
  std::vector<Bounds> bounds(search.targets().size());
  // Otherwise only the partitions of the files that are left need be read.
  const bool judges_partitions = SaysAnythingOfTargets(manifest.spec(), search);
  PartitionMemo partitions(judges_partitions ? &search : nullptr);
  const FilePartition unknown;
  manifest.ForEachLive(run, [&](const Manifest::Entry& entry) {
    const auto find_partition = [&]() -> const auto& {
      return partitions.Find(entry.stored_partition(),
                             [&] { return entry.ReadPartition(has_deletes); });
    };
    if (entry.rows() == 0) return;
    const FilePartition* const partition = judges_partitions ? find_partition().get() : &unknown;
    if (partition == nullptr) {
      ++found.skipped_by_partition;
      return;
    }
    for (size_t target = 0; target < bounds.size(); ++target)
      bounds[target] = entry.BoundsOf(search.targets()[target]);
    if (found.Admit(*partition, bounds, search))
      found.files.push_back({entry.file(), find_partition(), entry.sequence()});
  });
  if (!has_deletes) found.DropOutranked(search);
  return found;
}

}  // namespace

FoundFiles FindLiveFiles(const TableMetadata& table, const TablePlace& place,
                         const FileSearch& search) {
  FoundFiles found;
  if (!table.snapshot()) return found;
  const std::vector<ManifestInfo> manifests = ListManifests(table, *table.snapshot(), place);
  std::vector<const ManifestInfo*> of_data;
  std::vector<const ManifestInfo*> of_deletes;
  FileJudge judge(search);
  for (const ManifestInfo& manifest : manifests) {
    if (manifest.live_files == 0 && manifest.entries > 0) continue;
    if (manifest.has_deletes && !search.needs_deletes()) continue;
    if (judge.MayPass(manifest.partitions)) {
      (manifest.has_deletes ? of_deletes : of_data).push_back(&manifest);
    } else if (!manifest.has_deletes) {
      found.skipped_by_partition += manifest.live_files.value_or(0);
    }
  }
  const auto read_data = [&](const Manifest& manifest, size_t run) {
    return ReadDataFiles(manifest, run, search, !of_deletes.empty());
  };
  for (FoundFiles& more : ReadRuns<FoundFiles>(of_data, table, place, read_data))
    found.Append(std::move(more));

  // Deletes come second, so that only those of the files that are left take up memory.
  if (found.files.empty()) of_deletes.clear();
  if (!of_deletes.empty()) {
    const DeleteIndex index(found.files, place);
    const auto read_deletes = [&](const Manifest& manifest, size_t run) {
      return index.Read(manifest, run);
    };
    index.Attach(ReadRuns<std::vector<DeleteEntry>>(of_deletes, table, place, read_deletes), table,
                 found.files);
  }
  found.DropOutranked(search);
  found.Sort([](const DataFile& a, const DataFile& b) { return a.sequence < b.sequence; });
  for (DataFile& file : found.files) file.file.path = place.PathOf(file.file.path);
  found.notes = {
      {"manifests", fmt::format("{} of {} read", FormatCount(of_data.size() + of_deletes.size()),
                                FormatCount(manifests.size()))}};
  return found;
}

}  // namespace lakesift::iceberg
