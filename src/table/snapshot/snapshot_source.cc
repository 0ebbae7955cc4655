#include <algorithm>

#include "base/runtime/kept_state_lock.h"
#include "base/runtime/tasks.h"
#include "table/snapshot/data_file_view.h"
#include "table/snapshot/describe.h"
#include "table/snapshot/snapshot.h"
#include "table/snapshot/stored_file.h"

namespace lakesift {
namespace {

constexpr uint64_t kSplitVersion = 4;

// Of one field, by part.
using FieldBounds = std::shared_ptr<const std::vector<Bounds>>;

class SnapshotSource final : public TableSource {
 public:
  // Without parts. A split has no snapshot.
  SnapshotSource(std::shared_ptr<const Snapshot> snapshot, std::shared_ptr<const TableInfo> info,
                 std::shared_ptr<Storage> storage)
      : snapshot_(std::move(snapshot)),
        info_(std::move(info)),
        storage_(std::move(storage)),
        listing_{.other_inputs = {info_->root},
                 .schema = info_->layout.ToSchema(),
                 .is_remote = storage_->IsRemote(info_->root)} {}

  void MakeOutline() { listing_.is_outline = listing_.can_wait = true; }

  void SetFiles(std::vector<DataFile> files, std::optional<FileRange> range = {}) {
    files_ = std::move(files);
    listing_.range = std::move(range);
    listing_.parts.reserve(files_.size());
    for (const DataFile& file : files_) {
      const std::optional<uint64_t> rows = file.LiveRows();
      listing_.files.push_back(storage_->Shown(file.file.path));
      listing_.parts.push_back(
          {.path = listing_.files.back(),
           .size = {rows ? rows : file.file.rows, file.file.size, rows.has_value()},
           .is_remote = storage_->IsRemote(file.file.path),
           .hides_rows = file.deletes != nullptr});
      listing_.is_remote |= listing_.parts.back().is_remote;
    }
  }
  void ShowAs(const std::string& path) { listing_.files[0] = listing_.parts[0].path = path; }

  const Listing& listing() const override { return listing_; }
  const StorageOptions* storage_options() const override { return &storage_->options(); }

  TableFile Open(size_t part, const OpenOptions& options, const Expected& /*expected*/,
                 Counters& counters) const override {
    return WithPlace([&] { return info_->version; },
                     [&] {
                       return OpenDataFile(files_[part], info_->layout, *listing_.schema,
                                           {*storage_, options.verify_checksums, counters},
                                           kept_deletes_,
                                           listing_.range ? &*listing_.range : nullptr);
                     });
  }

  StoredPart Store(size_t part) const override {
    const auto absolute = [this](const std::string& path) { return storage_->Absolute(path); };
    auto details = std::make_shared<const JsonTree>(
        JsonTree::Object({{"root", absolute(info_->root)},
                          {"version", info_->version},
                          {"layout", ToJson(info_->layout)},
                          {"table", info_->stored},
                          {"data", ToJson(files_[part], absolute)}}));
    StoredPart stored{.path = listing_.parts[part].path,
                      .kind = std::string(info_->kind),
                      .details = std::move(details),
                      .split_version = kSplitVersion};
    stored.range.location = absolute(files_[part].file.path);
    return stored;
  }

  TableSourcePtr Expand(const Request& request, std::span<const uint32_t> /*kept*/) const override {
    const FileSearch search(info_->layout, request);
    FoundFiles found = Find(search);
    const auto source = std::make_shared<SnapshotSource>(snapshot_, info_, storage_);
    const size_t targets = search.targets().size();
    for (size_t target = 0; target < targets; ++target) {
      std::vector<Bounds> bounds;
      bounds.reserve(found.files.size());
      for (size_t i = target; i < found.bounds.size(); i += targets)
        bounds.push_back(std::move(found.bounds[i]));
      source->bounds_[search.targets()[target].field->id] =
          std::make_shared<const std::vector<Bounds>>(std::move(bounds));
    }
    source->SetFiles(std::move(found.files));
    source->listing_.skipped.files_skipped_by_partition = found.skipped_by_partition;
    source->listing_.skipped.files_skipped_by_statistics = found.skipped_by_statistics;
    source->notes_ = std::move(found.notes);
    return source;
  }

  std::optional<Column> ConstantOf(size_t part, size_t column) const override {
    const TableField& field = info_->layout.columns[column];
    const FilePartition::Constant* constant = files_[part].partition->ConstantOf(field.id);
    return constant != nullptr ? std::optional(SingleOrNull(field.field.type, constant->value))
                               : std::nullopt;
  }

  std::function<Skip(size_t)> JudgeOf(const Request& request) const override {
    return [this, judging = StartJudging(request)](size_t part) {
      const FilePartition& partition = *files_[part].partition;
      if (std::exchange(judging->last_partition, &partition) != &partition)
        judging->last_may_pass = judging->judge.MayPass(partition);
      if (!judging->last_may_pass) return Skip::kByPartition;
      return judging->judge.MayPass(BoundsIn(part, *judging)) ? Skip::kNone : Skip::kByStatistics;
    };
  }

  std::function<bool(size_t)> ProofOf(const Request& request) const override {
    // A split is only some of its file's rows.
    if (listing_.range) return nullptr;
    return [this, judging = StartJudging(request)](size_t part) {
      return judging->judge.AllPass(*files_[part].partition, BoundsIn(part, *judging));
    };
  }

  std::function<Bounds(size_t)> RanksOf(const Request& request) const override {
    const std::shared_ptr<Judging> judging = StartJudging(request);
    const std::optional<size_t> target = judging->search.RankedTarget();
    if (!target) return nullptr;
    return [this, judging, target](size_t part) { return BoundsIn(part, *judging)(*target); };
  }

  std::optional<int64_t> snapshot() const override { return snapshot_->id(); }

  std::optional<std::vector<Commit>> History() const override {
    std::vector<Commit> commits;
    InTask(0, [&] { commits = snapshot_->History(); });
    return commits;
  }

  std::optional<std::string> Describe() const override {
    return DescribeTable(*snapshot_, files_, History().value_or(std::vector<Commit>()));
  }

  Metadata DescribeReading(std::span<const uint32_t> parts,
                           std::span<const FieldPath> paths) const override {
    Metadata lines = {{std::string(info_->kind), info_->version}};
    lines.insert(lines.end(), notes_.begin(), notes_.end());
    std::vector<const DataFile*> files;
    for (const uint32_t part : parts) files.push_back(&files_[part]);
    AddFileLines(files, files_.size(), listing_.skipped, info_->layout, paths, lines);
    return lines;
  }

 private:
  struct Judging {
    Judging(const Layout& layout, const Request& request)
        : search(layout, request), judge(search) {}

    FileSearch search;
    FileJudge judge;
    std::vector<FieldBounds> bounds{};  // By target; null where only the partition tells any.
    const FilePartition* last_partition = nullptr;
    bool last_may_pass = true;
  };

  void InTask(size_t threads, const std::function<void()>& work) const {
    RunAsTask(threads, storage_->IsRemote(info_->root) ? kRemoteJobs : 0, work);
  }

  FoundFiles Find(const FileSearch& search) const {
    FoundFiles found;
    WithPlace([&] { return info_->version; },
              [&] { InTask(search.threads(), [&] { found = snapshot_->Find(search); }); });
    return found;
  }

  FileJudge::TargetBounds BoundsIn(size_t part, const Judging& judging) const {
    return [&, part](size_t target) {
      const FieldBounds& bounds = judging.bounds[target];
      return bounds ? (*bounds)[part]
                    : judging.search.Complete(target, {}, *files_[part].partition);
    };
  }

  FieldBounds KeptBounds(int32_t field) const {
    const auto lock = LockToReadKeptState();
    const auto found = bounds_.find(field);
    return found == bounds_.end() ? nullptr : found->second;
  }

  std::shared_ptr<Judging> StartJudging(const Request& request) const {
    auto judging = std::make_shared<Judging>(info_->layout, request);
    std::vector<FileSearch::Target> missing;
    for (const FileSearch::Target& target : judging->search.targets()) {
      const auto is_stored = [&](const DataFile& file) {
        return file.partition->ConstantOf(target.field->id) == nullptr;
      };
      if (snapshot_ && !KeptBounds(target.field->id) && std::ranges::any_of(files_, is_stored))
        missing.push_back(target);
    }
    if (!missing.empty()) LoadBounds(FileSearch(std::move(missing), request.threads));
    for (const FileSearch::Target& target : judging->search.targets())
      judging->bounds.push_back(KeptBounds(target.field->id));
    return judging;
  }

  // Statistics are most of the metadata, so those of a field are read when a query first tests it.
  void LoadBounds(const FileSearch& search) const {
    const FoundFiles found = Find(search);
    std::unordered_map<std::string_view, size_t> by_path;
    for (size_t i = 0; i < found.files.size(); ++i) by_path.emplace(found.files[i].file.path, i);
    const size_t targets = search.targets().size();
    for (size_t target = 0; target < targets; ++target) {
      const auto bounds = std::make_shared<std::vector<Bounds>>();
      for (const DataFile& file : files_) {
        const auto same = by_path.find(file.file.path);
        bounds->push_back(same == by_path.end() ? Bounds()
                                                : found.bounds[same->second * targets + target]);
      }
      const LockToChangeKeptState lock;
      bounds_.try_emplace(search.targets()[target].field->id, bounds);
    }
  }

  std::shared_ptr<const Snapshot> snapshot_;
  std::shared_ptr<const TableInfo> info_;
  std::shared_ptr<Storage> storage_;
  Listing listing_;
  std::vector<DataFile> files_;
  Metadata notes_;
  mutable std::map<int32_t, FieldBounds> bounds_;  // By field id. It is kept state.
  mutable KeptValues kept_deletes_;
};

}  // namespace

TableSourcePtr SourceOf(std::shared_ptr<const Snapshot> snapshot,
                        std::shared_ptr<Storage> storage) {
  storage->EndListing();
  const std::shared_ptr<const TableInfo> info(snapshot, &snapshot->info());
  const auto source =
      std::make_shared<SnapshotSource>(std::move(snapshot), info, std::move(storage));
  source->MakeOutline();
  return source;
}

TableSourcePtr RestoreSnapshotSource(std::string_view kind, const StoredPart& part,
                                     const OpenOptions& options) {
  const JsonTree& json = *part.details;
  const auto info =
      std::make_shared<const TableInfo>(TableInfo{kind, json["root"].text(), json["version"].text(),
                                                  LayoutFromJson(json["layout"]), json["table"]});
  const auto source =
      std::make_shared<SnapshotSource>(nullptr, info, std::make_shared<Storage>(options));
  source->SetFiles({DataFileFromJson(json["data"], info->layout)}, part.range);
  source->ShowAs(part.path);
  return source;
}

const JsonTree& StoredInfoOf(const StoredPart& part) { return (*part.details)["table"]; }

}  // namespace lakesift
