#include "source/iceberg/choose_snapshot.h"

#include <algorithm>
#include <unordered_map>

#include "base/fail.h"
#include "table/versions.h"

namespace lakesift::iceberg {
namespace {

class Chooser {
 public:
  explicit Chooser(const JsonTree& metadata) : metadata_(metadata) {
    for (const JsonTree& snapshot : metadata["snapshots"].items())
      by_id_.emplace(SnapshotId(snapshot.Required("snapshot-id")), &snapshot);
  }

  const JsonTree* Current() const {
    const JsonTree& id = metadata_["current-snapshot-id"];
    return id.is_null() || SnapshotId(id) == -1 ? nullptr : Named(SnapshotId(id));
  }

  const JsonTree* WithId(int64_t id) const {
    if (const JsonTree* snapshot = Find(id)) return snapshot;
    Fail(ErrorKind::kNotFound, "there is no snapshot {}; {}", id,
         by_id_.empty() ? Choices({}) : "history lists those that it has");
  }

  const JsonTree* OfRef(const std::string& name, const char* type) const {
    const std::vector<std::string> names = RefNames(metadata_, type);
    if (std::ranges::count(names, name) == 0)
      Fail(ErrorKind::kNotFound, "there is no {} '{}'; {}", type, name, Choices(names));
    return Named(SnapshotId(metadata_["refs"][name].Required("snapshot-id")));
  }

  // The one that was current then, which a rollback may have made so.
  const JsonTree* CurrentAt(int64_t millis) const {
    const JsonTree::Items& log = metadata_["snapshot-log"].items();
    if (log.empty()) return AncestorAt(Current(), millis);
    const auto last = std::find_if(
        log.rbegin(), log.rend(), [&](const JsonTree& entry) { return MillisIn(entry) <= millis; });
    if (last == log.rend()) FailTooEarly(millis, log.data());
    const int64_t id = SnapshotId(last->Required("snapshot-id"));
    const JsonTree* snapshot = Find(id);
    if (snapshot == nullptr)
      Fail(ErrorKind::kNotFound, "snapshot {}, which was current as of {}, has expired", id,
           TimeText(millis));
    if (last != log.rbegin() && millis > MillisIn(*last) &&
        HasGapBefore(*std::prev(last), *snapshot))
      Fail(ErrorKind::kNotFound,
           "the snapshot that followed {} has expired, and may have been current as of {}", id,
           TimeText(millis));
    return snapshot;
  }

  const JsonTree* AncestorAt(const JsonTree* snapshot, int64_t millis) const {
    const JsonTree* earliest = nullptr;
    // Damaged parents may form a cycle.
    for (size_t left = by_id_.size(); snapshot != nullptr && left > 0; --left) {
      if (MillisIn(*snapshot) <= millis) return snapshot;
      earliest = snapshot;
      const JsonTree& parent = (*snapshot)["parent-snapshot-id"];
      snapshot = parent.is_null() ? nullptr : Find(SnapshotId(parent));
    }
    FailTooEarly(millis, earliest);
  }

 private:
  static int64_t MillisIn(const JsonTree& json) { return json.Required("timestamp-ms").integer(); }

  [[noreturn]] static void FailTooEarly(int64_t millis, const JsonTree* earliest) {
    Fail(ErrorKind::kNotFound, "there is no snapshot as of {}; {}", TimeText(millis),
         earliest == nullptr ? Choices({}) : "the earliest is of " + TimeText(MillisIn(*earliest)));
  }

  const JsonTree* Find(int64_t id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : found->second;
  }

  // Some writers take an expired snapshot out of the middle of the log, and out of its child.
  bool HasGapBefore(const JsonTree& entry, const JsonTree& earlier) const {
    const JsonTree* next = Find(SnapshotId(entry.Required("snapshot-id")));
    if (next == nullptr || MillisIn(*next) <= MillisIn(earlier)) return false;
    if (const JsonTree& parent = (*next)["parent-snapshot-id"]; !parent.is_null())
      return Find(SnapshotId(parent)) == nullptr;
    const JsonTree& before = earlier["sequence-number"];
    const JsonTree& after = (*next)["sequence-number"];
    return before.is_integer() && after.is_integer() &&
           Int128{after.integer()} - before.integer() > 1;
  }

  // One that the metadata itself refers to.
  const JsonTree* Named(int64_t id) const {
    const JsonTree* snapshot = Find(id);
    if (snapshot == nullptr) FailBadData("it refers to snapshot {}, which it does not list", id);
    return snapshot;
  }

  const JsonTree& metadata_;
  std::unordered_map<int64_t, const JsonTree*> by_id_;
};

}  // namespace

const JsonTree* ChooseSnapshot(const JsonTree& metadata, const VersionOptions& version) {
  const Chooser chooser(metadata);
  if (version.snapshot) return chooser.WithId(static_cast<int64_t>(*version.snapshot));
  if (version.tag) return chooser.OfRef(*version.tag, "tag");
  if (version.branch.value_or("main") == "main")
    return version.as_of ? chooser.CurrentAt(MillisOf(*version.as_of)) : chooser.Current();
  const JsonTree* head = chooser.OfRef(version.branch.value_or(""), "branch");
  return version.as_of ? chooser.AncestorAt(head, MillisOf(*version.as_of)) : head;
}

int64_t SnapshotId(const JsonTree& json) {
  return json.is_integer() ? json.integer() : static_cast<int64_t>(json.count());
}

std::vector<std::string> RefNames(const JsonTree& metadata, std::string_view type) {
  std::vector<std::string> names;
  for (const auto& [name, ref] : metadata["refs"].members()) {
    if (ref.Required("type").text() == type) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace lakesift::iceberg
