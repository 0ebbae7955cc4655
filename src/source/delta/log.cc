#include "source/delta/log.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/text.h"
#include "column/text/json_tree.h"
#include "table/metadata_files.h"

namespace lakesift::delta {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kPartDigits = 10;
constexpr size_t kUuidSize = 36;

// Takes so many digits and the dot after them.
std::optional<int64_t> TakeNumber(std::string_view& name, size_t digits) {
  int64_t number = 0;
  if (name.size() <= digits || name[digits] != '.' || !IsDigit(name[0])) return std::nullopt;
  const auto [end, error] = std::from_chars(name.data(), name.data() + digits, number);
  if (error != std::errc() || end != name.data() + digits || number == INT64_MAX)
    return std::nullopt;
  name.remove_prefix(digits + 1);
  return number;
}

// It is only a hint, so it is 0 if it cannot be read.
int64_t LastCheckpoint(Storage& storage, const std::string& folder) try {
  return JsonTree::Parse(ReadWhole(storage, folder + "_last_checkpoint").text())["version"]
      .integer();
} catch (const Error& error) {
  if (error.kind() == ErrorKind::kCancelled) throw;
  return 0;
}

}  // namespace

Log::Log(Storage& storage, const std::string& root, bool needs_all)
    : folder_(fmt::format("{}{}/", root, kLogFolder)) {
  const int64_t hint = needs_all ? 0 : LastCheckpoint(storage, folder_);
  // Remote storage lists a thousand names in a round trip, and a busy table has many thousands.
  if (hint > 0 && storage.IsRemote(folder_)) {
    List(storage, hint);
    is_whole_ = checkpoints_.empty();
  }
  if (is_whole_) List(storage, 0);
  if (newest_ < 0) FailBadData("{} has no commit", folder_);
  if (newest_ < hint)
    FailBadData("{} is missing, though _last_checkpoint names its version", CommitPath(hint));
}

void Log::List(Storage& storage, int64_t from) {
  for (Entry& entry : storage.ListQuickly(folder_, from > 0 ? fmt::format("{:020}", from) : "")) {
    std::string_view name =
        std::string_view{entry.path}.substr(std::min(folder_.size(), entry.path.size()));
    const std::optional<int64_t> version = TakeNumber(name, kVersionDigits);
    if (!version) continue;
    constexpr std::string_view kCheckpoint = "checkpoint.";
    if (name == "crc") {
      checksums_[*version] = entry.path;
    } else if (name == "json") {
      commits_[*version] = std::move(entry);
    } else if (name.starts_with(kCheckpoint)) {
      std::error_code ignored;
      if ((storage.IsRemote(folder_) ? entry.size
                                     : std::filesystem::file_size(entry.path, ignored)) == 0) {
        empty_checkpoints_[*version] = entry.path;
      } else {
        AddCheckpointPart(*version, name.substr(kCheckpoint.size()), entry.path);
      }
    } else {
      continue;
    }
    // A checksum or a checkpoint shows that its commit was made, even if that is gone.
    newest_ = std::max(newest_, *version);
  }
}

void Log::AddCheckpointPart(int64_t version, std::string_view rest, const std::string& path) {
  const std::string_view after_uuid = rest.substr(std::min(kUuidSize, rest.size()));
  if (rest == "parquet" || after_uuid == ".parquet" || after_uuid == ".json") {
    // A version may have several, which all say the same. The choice must not depend on the order.
    std::vector<std::string>& chosen = checkpoints_[version];
    if (chosen.size() != 1 || path > chosen[0]) chosen = {path};
    return;
  }
  const std::optional<int64_t> part = TakeNumber(rest, kPartDigits);
  const std::optional<int64_t> count = TakeNumber(rest, kPartDigits);
  if (!part || !count || rest != "parquet" || *part < 1 || *part > *count) return;
  std::map<int64_t, std::string>& parts = parts_[{version, *count}];
  parts[*part] = path;
  if (std::ssize(parts) < *count || checkpoints_.contains(version)) return;
  for (const auto& [number, one] : parts) checkpoints_[version].push_back(one);
}

std::string Log::CommitPath(int64_t version) const {
  return fmt::format("{}{:020}.json", folder_, version);
}

LogSegment Log::SegmentOf(int64_t version) const {
  if (version > newest_)
    Fail(ErrorKind::kNotFound, "there is no version {}; the newest is {}", version, newest_);
  LogSegment segment{version};
  int64_t next = 0;
  if (auto checkpoint = checkpoints_.upper_bound(version); checkpoint != checkpoints_.begin()) {
    next = (--checkpoint)->first + 1;
    segment.checkpoint = checkpoint->second;
  }
  for (; next <= version; ++next) {
    const auto commit = commits_.find(next);
    if (commit == commits_.end()) FailMissing(version, next);
    segment.commits.push_back(commit->second.path);
  }
  if (const auto checksum = checksums_.find(version); checksum != checksums_.end())
    segment.checksum = checksum->second;
  return segment;
}

void Log::FailMissing(int64_t version, int64_t missing) const {
  if (const auto empty = empty_checkpoints_.lower_bound(missing);
      empty != empty_checkpoints_.end() && empty->first <= version)
    FailBadData("{} is empty, and {} is missing", empty->second, CommitPath(missing));
  for (const auto& [key, parts] : parts_) {
    const auto [of, count] = key;
    if (of < missing || of > version) continue;
    int64_t part = 1;
    while (parts.contains(part)) ++part;
    FailBadData("{}{:020}.checkpoint.{:010}.{:010}.parquet is missing, and so is {}", folder_, of,
                part, count, CommitPath(missing));
  }
  if (missing == 0 && !checkpoints_.empty())
    Fail(ErrorKind::kNotFound,
         "version {} has expired, since {} is gone; the earliest that can be read is {}", version,
         CommitPath(0), checkpoints_.begin()->first);
  FailBadData("{} is missing, and no checkpoint stands in for it", CommitPath(missing));
}

}  // namespace lakesift::delta
