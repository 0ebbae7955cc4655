#include "source/paimon/paimon_source.h"

#include "base/text.h"
#include "source/paimon/catalog.h"
#include "source/paimon/describe.h"
#include "source/paimon/file_mapping.h"
#include "source/paimon/merge/merged_file.h"
#include "source/paimon/pruning.h"
#include "source/paimon/stored_part.h"
#include "table/kept_metadata.h"

#include "table/metadata_files.h"

namespace lakesift::paimon {
namespace {

class PaimonSource final : public TableSource {
 public:
  PaimonSource(std::shared_ptr<Storage> storage, Contents contents, const StoredPart* of_split)
      : storage_(std::move(storage)),
        contents_(std::move(contents)),
        listing_{.other_inputs = {contents_.root},
                 .schema = contents_.schema,
                 .is_remote = storage_->IsRemote(contents_.root)} {
    if (contents_.merges) listing_.merged_as = contents_.root;
    for (const Section& section : contents_.sections) {
      const std::string path = of_split != nullptr ? of_split->path : section.path();
      listing_.parts.push_back(
          {.path = storage_->Shown(path),
           .size = section.statistics(),
           .file_count = section.file_count(),
           .is_remote = storage_->IsRemote(path),
           .hides_rows = !section.is_merged() && section.first_file().may_hide_rows()});
      listing_.is_remote |= listing_.parts.back().is_remote;
      for (const SortedRun& run : section.runs) {
        for (const DataFile& file : run) listing_.files.push_back(storage_->Shown(file.path));
      }
    }
    if (of_split != nullptr) listing_.range = of_split->range;
  }

  // An outline, whose manifests have not been read.
  PaimonSource(std::shared_ptr<Storage> storage, std::shared_ptr<const Catalog> catalog)
      : PaimonSource(std::move(storage), catalog->outline(), nullptr) {
    catalog_ = std::move(catalog);
    listing_.is_outline = true;
  }

  const Listing& listing() const override { return listing_; }

  TableFile Open(size_t part, const OpenOptions& options, const Expected& /*expected*/,
                 Counters& counters) const override {
    const Section& section = contents_.sections[part];
    if (!section.is_merged())
      return OpenDataFile(section, section.first_file(), *storage_, options, counters,
                          listing_.range ? &*listing_.range : nullptr);
    const auto open = [this, &section, options](const DataFile& file, Counters& of_run) {
      return OpenToMerge(section, file, options, of_run);
    };
    return {{.forward = std::make_shared<const MergedFile>(section, open)},
            listing_.parts[part].path,
            0,
            {listing_.parts[part].size.bytes.value_or(0), {}}};
  }

  StoredPart Store(size_t part) const override {
    Section section = contents_.sections[part];
    for (SortedRun& run : section.runs) {
      for (DataFile& file : run) {
        file.path = storage_->Absolute(file.path);
        if (file.deletions) file.deletions->path = storage_->Absolute(file.deletions->path);
      }
    }
    return {.path = listing_.parts[part].path,
            .range = {.location = section.path()},
            .kind = std::string(kName),
            .details = std::make_shared<const JsonTree>(ToJson(contents_, section))};
  }

  TableSourcePtr Expand(const Request& request, std::span<const uint32_t> /*kept*/) const override {
    const Pruner pruner(request);
    const auto is_wanted = [&](const Branch& branch, const Ranges& partitions) {
      return request.filter.empty() || pruner.ByPartitions(branch, partitions);
    };
    Contents contents = catalog_->List(is_wanted, request.threads);
    storage_->EndListing();
    return std::make_shared<const PaimonSource>(storage_, std::move(contents), nullptr);
  }

  std::optional<Column> ConstantOf(size_t part, size_t column) const override {
    const Section& section = contents_.sections[part];
    return section.branch->PartitionValue(section.partition, column);
  }

  std::function<Skip(size_t)> JudgeOf(const Request& request) const override {
    return [this, pruner = Pruner(request)](size_t part) mutable {
      // A bucket is a partition by hash.
      if (!pruner.ByBucket(contents_.sections[part])) return Skip::kByPartition;
      return pruner.ByStatistics(contents_.sections[part]) ? Skip::kNone : Skip::kByStatistics;
    };
  }

  std::optional<int64_t> snapshot() const override { return contents_.branches[0]->snapshot; }

  std::optional<std::vector<Commit>> History() const override {
    const paimon::Store store(*storage_, contents_.root, contents_.branches[0]->name,
                              TimeUnit::kNano);
    const std::vector<int64_t> ids = store.SnapshotIds();
    std::vector<Commit> commits(ids.size());
    storage_->ForEachListing(contents_.root, ids.size(), [&](size_t i) {
      const Snapshot snapshot = store.ReadSnapshot(ids[i]);
      commits[i] = {snapshot.id, snapshot.millis, snapshot.commit_kind};
    });
    storage_->EndListing();
    return commits;
  }

  std::optional<std::string> Describe() const override {
    return paimon::Describe(*storage_, contents_);
  }

  Metadata DescribeReading(std::span<const uint32_t> parts,
                           std::span<const FieldPath> paths) const override {
    return paimon::DescribeReading(contents_, parts, paths);
  }

 private:
  // With a cache the file is kept, since a merge may then need nothing else of it.
  TableFile OpenToMerge(const Section& section, const DataFile& file, const OpenOptions& options,
                        Counters& counters) const {
    const auto open = [&] { return OpenDataFile(section, file, *storage_, options, counters); };
    if (!options.cache) return open();
    try {
      return merged_files_.Get(reinterpret_cast<uintptr_t>(&file), false, open, true);
    } catch (const BatchTooLarge&) {
      return open();  // It may yet fit what has been set aside for the merge.
    }
  }

  std::shared_ptr<Storage> storage_;
  std::shared_ptr<const Catalog> catalog_;
  Contents contents_;
  Listing listing_;
  mutable KeptFiles merged_files_;  // By the address of their entry in the contents.
};

}  // namespace

TableSourcePtr TryOpen(const std::shared_ptr<Storage>& storage,
                       const std::vector<std::string>& sources, const OpenOptions& options) {
  const bool is_named = EqualsIgnoringCase(options.format, kName);
  if (sources.size() == 1 && (is_named || options.format.empty())) {
    if (const auto root = RootOf(*storage, sources[0]))
      return std::make_shared<const PaimonSource>(
          storage, std::make_shared<const Catalog>(*storage, *root, options));
  }
  if (!is_named && options.paimon.options.empty()) return nullptr;
  FailNotATable(*storage, sources,
                fmt::format("{} for a Paimon table, which is one folder that has schema/schema-0",
                            is_named ? "the format asks" : "options are"));
}

TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options) {
  return std::make_shared<const PaimonSource>(std::make_shared<Storage>(options),
                                              ContentsFromJson(*part.details, options.int96_unit),
                                              &part);
}

}  // namespace lakesift::paimon
