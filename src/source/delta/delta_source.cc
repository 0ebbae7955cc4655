#include "source/delta/delta_source.h"

#include "base/runtime/tasks.h"
#include "base/text.h"
#include "source/delta/history.h"
#include "source/delta/replay.h"
#include "table/metadata_files.h"
#include "table/snapshot/snapshot.h"
#include "table/versions.h"

namespace lakesift::delta {
namespace {

void CheckOptions(const VersionOptions& version) {
  CheckOneChoice(version);
  if (version.tag || version.branch.value_or("main") != "main")
    Fail(ErrorKind::kInvalidArgument,
         "a Delta table has no tags or branches; give snapshot or as_of");
  if (!version.options.empty())
    Fail(ErrorKind::kInvalidArgument, "options are for a Paimon table, and this is a Delta table");
  if (version.snapshot > INT64_MAX)
    Fail(ErrorKind::kInvalidArgument, "snapshot takes a whole number of 0 or more, not {}",
         static_cast<int64_t>(version.snapshot.value_or(0)));
}

LogSegment ChooseSegment(Storage& storage, const Log& log, const VersionOptions& version) {
  return WithPlace([&] { return log.folder(); },
                   [&] {
                     return log.SegmentOf(version.snapshot ? static_cast<int64_t>(*version.snapshot)
                                          : version.as_of
                                              ? VersionAt(storage, log, MillisOf(*version.as_of))
                                              : log.newest());
                   });
}

class DeltaSnapshot final : public Snapshot {
 public:
  // Call it in a task.
  DeltaSnapshot(Storage& storage, const std::string& root, const OpenOptions& options)
      : storage_(storage),
        zone_(options.version().time_zone.value_or("UTC")),
        names_(storage, root),
        log_(storage, root, CountChoices(options.version()) > 0),
        replay_(storage, ChooseSegment(storage, log_, options.version())),
        info_{kName, root, fmt::format("version {}", replay_.segment().version),
              replay_.definition().layout} {
    info_.layout.julian_dates = options.julian_dates;
  }

  const TableInfo& info() const override { return info_; }

  FoundFiles Find(const FileSearch& search) const override {
    return replay_.FindLiveFiles({replay_.definition(), names_, zone_, search});
  }

  std::optional<int64_t> id() const override { return replay_.segment().version; }

  std::vector<Commit> History() const override {
    if (log_.is_whole()) return ReadHistory(storage_, log_);
    std::vector<Commit> commits = ReadHistory(storage_, Log(storage_, info_.root, true));
    std::erase_if(commits, [&](const Commit& commit) { return commit.snapshot > log_.newest(); });
    return commits;
  }

  Metadata Describe() const override { return replay_.definition().description; }

 private:
  Storage& storage_;
  TimeZone zone_;
  FileNames names_;
  Log log_;
  Replay replay_;
  TableInfo info_;
};

}  // namespace

TableSourcePtr TryOpen(const std::shared_ptr<Storage>& storage,
                       const std::vector<std::string>& sources, const OpenOptions& options) {
  const bool is_named = EqualsIgnoringCase(options.format, kName);
  if (!is_named && !options.format.empty()) return nullptr;
  const std::string& source = sources[0];
  // Credentials may reach only into the log, and a remote root may take long to list.
  const bool is_table = sources.size() == 1 && storage->Shown(source) == source &&
                        ((is_named && storage->IsRemote(source)) ||
                         storage->HasSubfolder(source, std::string(kLogFolder)));
  if (!is_table && is_named)
    FailNotATable(*storage, sources,
                  "the format asks for a Delta table, which is one folder that has _delta_log");
  if (!is_table) return nullptr;
  CheckOptions(options.version());
  const std::string root = AsFolder(source);
  std::shared_ptr<const Snapshot> snapshot;
  RunAsTask(0, storage->IsRemote(root) ? kRemoteJobs : 0,
            [&] { snapshot = std::make_shared<const DeltaSnapshot>(*storage, root, options); });
  return SourceOf(std::move(snapshot), storage);
}

TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options) {
  return RestoreSnapshotSource(kName, part, options);
}

}  // namespace lakesift::delta
