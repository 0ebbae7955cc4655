#include "io/storage.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "base/text.h"
#include "io/http/url.h"
#include "io/listing.h"

namespace lakesift {
namespace {

struct Scheme {
  std::string_view prefix;
  std::unique_ptr<RemoteStore> (*make_store)(const StorageOptions&,
                                             const std::shared_ptr<CacheTiers>&);
  Cloud cloud = Cloud::kNone;
  // Its URLs name single files, and may have a query.
  bool is_web = false;
};

constexpr Scheme kSchemes[] = {{"s3://", MakeS3Store, Cloud::kS3},
                               {"s3a://", MakeS3Store, Cloud::kS3},
                               {"gs://", MakeGcsStore, Cloud::kGoogle},
                               {"gcs://", MakeGcsStore, Cloud::kGoogle},
                               {"az://", MakeAzureStore, Cloud::kAzure},
                               {"azure://", MakeAzureStore, Cloud::kAzure},
                               {"abfs://", MakeAzureStore, Cloud::kAzure},
                               {"abfss://", MakeAzureStore, Cloud::kAzure},
                               {"wasbs://", MakeAzureStore, Cloud::kAzure},
                               {"hf://", MakeHubStore},
                               {"http://", MakeWebStore, Cloud::kNone, true},
                               {"https://", MakeWebStore, Cloud::kNone, true}};
constexpr Scheme kUsersOwn = {
    "", [](const StorageOptions& options, const std::shared_ptr<CacheTiers>&) {
      return MakeUserStore(options);
    }};

constinit std::atomic<uint64_t> storages_made = 0;

// Null for a path of this machine.
const Scheme* SchemeOf(std::string_view path) {
  const auto* found = std::ranges::find_if(kSchemes, [&](const Scheme& scheme) {
    return EqualsIgnoringCase(path.substr(0, scheme.prefix.size()), scheme.prefix);
  });
  return found == std::end(kSchemes) ? nullptr : found;
}

bool IsWeb(std::string_view path) {
  const Scheme* scheme = SchemeOf(path);
  return scheme != nullptr && scheme->is_web;
}

bool HasExtension(std::string_view path) {
  const size_t slash = path.rfind('/');
  const bool is_bucket =
      slash != std::string_view::npos && path.substr(0, slash + 1).ends_with("://");
  return !is_bucket && path.find('.', slash + 1) != std::string_view::npos;
}

std::vector<std::string> PartsOf(std::string_view path) {
  std::vector<std::string> parts;
  for (size_t begin = 0; begin < path.size(); begin += parts.back().size() + 1)
    parts.emplace_back(path.substr(begin, path.find('/', begin) - begin));
  return parts;
}

// As on a disk, a pattern that names a folder takes in all beneath it.
// With `may_go_on`, a path matches if one beneath it could.
bool Matches(std::span<const std::string> pattern, std::span<const std::string> path,
             bool may_go_on = false) {
  if (pattern.empty()) return std::none_of(path.begin(), path.end(), IsHidden);
  if (path.empty()) return may_go_on;
  const std::string& part = pattern[0];
  if (part == "**")
    return Matches(pattern.subspan(1), path, may_go_on) ||
           (!IsHidden(path[0]) && Matches(pattern, path.subspan(1), may_go_on));
  const bool fits =
      part == path[0] || (HasWildcard(part) && (IsHidden(part) || !IsHidden(path[0])) &&
                          fnmatch(part.c_str(), path[0].c_str(), 0) == 0);
  return fits && Matches(pattern.subspan(1), path.subspan(1), may_go_on);
}

// Keeps the entries that match what `source` has after its first `fixed` bytes, and sorts them.
std::vector<Entry> Matching(std::vector<Entry> entries, std::string_view source, size_t fixed) {
  std::vector<std::string> pattern = PartsOf(source.substr(fixed));
  // A name that exists is no pattern; and one that ends in "/" takes only what is in folders.
  const auto is_named = [&](const Entry& entry) {
    return entry.path == source || entry.path.starts_with(AsFolder(std::string(source)));
  };
  if (!pattern.empty() && std::any_of(entries.begin(), entries.end(), is_named)) {
    std::erase_if(entries, std::not_fn(is_named));
  } else if (!pattern.empty() && source.ends_with('/')) {
    pattern.emplace_back("*");
  }
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.path.size() <= fixed || !entry.path.starts_with(source.substr(0, fixed)) ||
           !Matches(pattern, PartsOf(std::string_view{entry.path}.substr(fixed)));
  });
  std::sort(entries.begin(), entries.end());
  return entries;
}

bool IsRefusal(const Error& error) {
  return error.kind() == ErrorKind::kNotFound || dynamic_cast<const Forbidden*>(&error) != nullptr;
}

std::vector<Entry> EntriesOf(std::vector<std::string> paths) {
  std::vector<Entry> entries;
  for (std::string& path : paths) entries.push_back({std::move(path)});
  return entries;
}

}  // namespace

Cloud CloudOf(std::string_view path) {
  const Scheme* scheme = SchemeOf(path);
  return scheme != nullptr ? scheme->cloud : Cloud::kNone;
}

std::string AsFolder(const std::string& path) { return path.ends_with('/') ? path : path + "/"; }

void KeepPossibleMatches(const std::string& pattern, std::vector<Entry>& entries) {
  const size_t fixed = pattern.rfind('/', FindWildcard(pattern)) + 1;
  const std::vector<std::string> parts =
      PartsOf(pattern.substr(fixed) + (pattern.ends_with('/') ? "*" : ""));
  std::erase_if(entries, [&](const Entry& entry) {
    return !Matches(parts, PartsOf(std::string_view{entry.path}.substr(fixed)), entry.is_folder());
  });
}

Storage::Storage(const OpenOptions& options)
    : options_(options.storage),
      cache_(options.cache ? options.cache->tiers() : nullptr),
      serial_(storages_made++) {}

bool Storage::IsRemote(const std::string& path) const {
  return options_.file_system || SchemeOf(path) != nullptr;
}

std::string Storage::Absolute(const std::string& path) const {
  std::error_code ignored;
  return IsRemote(path) ? path : std::filesystem::absolute(path, ignored).string();
}

std::string Storage::Shown(const std::string& path) const {
  if (IsWeb(path)) return http::Redacted(path);
  // Other URLs have no query, but people put keys before the bucket's name.
  const size_t scheme_end = path.find("://");
  if (scheme_end == std::string::npos) return path;
  const size_t host_end = std::min(path.find('/', scheme_end + 3), path.size());
  const bool has_password = path.find(':', scheme_end + 3) < host_end;
  return has_password ? http::WithoutUserInfo(path) : path;
}

std::vector<std::string> Storage::WithoutFileUrls(std::vector<std::string> sources) const {
  for (std::string& source : sources) {
    if (options_.file_system || !source.starts_with("file:/")) continue;
    const size_t start = source.starts_with("file://") ? source.find('/', 7) : 5;
    const std::string lead = source.substr(0, start);
    if (start == std::string::npos || (start > 7 && lead != "file://localhost"))
      Fail(ErrorKind::kInvalidArgument, "{}: a file URL is written file:///absolute/path", source);
    source = PercentDecoded(source.substr(start));
  }
  return sources;
}

RemoteStore& Storage::StoreOf(const std::string& path) {
  const Scheme& scheme = options_.file_system ? kUsersOwn : *SchemeOf(path);
  const std::lock_guard lock(mutex_);
  std::unique_ptr<RemoteStore>& store = stores_[scheme.prefix];
  if (!store) store = scheme.make_store(options_, cache_);
  return *store;
}

bool Storage::IsPattern(const std::string& source) const {
  std::error_code ignored;
  return HasWildcard(source) && !IsWeb(source) &&
         (IsRemote(source) || !std::filesystem::exists(source, ignored));
}

bool Storage::IsFolder(const std::string& source, bool is_one_of_many) {
  if (!IsRemote(source)) return IsLocalFolder(source);
  RemoteStore& store = StoreOf(source);
  if ((IsWeb(source) && !options_.file_system) || IsPattern(source)) return false;
  if (source.ends_with('/')) return true;
  if (is_one_of_many && HasExtension(source)) return false;
  return AskIfFolder(store, source);
}

// The likelier is tried first, with a request whose answer is needed anyway.
bool Storage::AskIfFolder(RemoteStore& store, const std::string& source) {
  {
    const std::lock_guard lock(mutex_);
    if (opened_.contains(source)) return false;
    if (const auto known = children_.find(AsFolder(source));
        known != children_.end() && !known->second.empty())
      return true;
  }
  std::optional<Error> first_error;
  for (const bool as_file : {HasExtension(source), !HasExtension(source)}) {
    try {
      if (!as_file && !Children(store, AsFolder(source)).empty()) return true;
      if (!as_file) continue;
      Counters uncounted;
      auto file =
          WithPlace([&] { return Shown(source); }, [&] { return store.Open(source, uncounted); });
      const std::lock_guard lock(mutex_);
      opened_[source].swap(file);
      return false;
    } catch (const Error& error) {
      // Credentials may allow only one of the two. Other failures would only be repeated.
      if (!IsRefusal(error)) throw;
      if (!first_error) first_error = error;
    }
  }
  throw Error(first_error.value_or(Error(ErrorKind::kNotFound, Shown(source) + ": not found")));
}

std::vector<Entry> Storage::Children(RemoteStore& store, const std::string& folder) {
  std::unique_lock lock(mutex_);
  if (const auto known = children_.find(folder); known != children_.end()) return known->second;
  lock.unlock();
  return KeepChildren(folder, WithPlace([&] { return Shown(folder); },
                                        [&] { return Noted(store.Children(folder)); }));
}

std::vector<Entry> Storage::KeepChildren(const std::string& folder, std::vector<Entry> entries) {
  entries = Matching(std::move(entries), folder, folder.size());
  const std::lock_guard lock(mutex_);
  return children_[folder] = std::move(entries);
}

std::vector<Entry> Storage::Noted(std::vector<Entry> entries) {
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries) seen_.insert(seen_.end(), entry.path);
  return entries;
}

std::vector<Entry> Storage::ListQuickly(const std::string& folder, const std::string& after) {
  if (IsRemote(folder)) {
    return WithPlace([&] { return Shown(folder); },
                     [&] { return StoreOf(folder).SomeChildren(folder, after, nullptr); });
  }
  std::vector<Entry> entries;
  if (!IsLocalFolder(folder)) return entries;
  for (const std::string& name : LocalNamesIn(folder)) entries.push_back({folder + name});
  return entries;
}

bool Storage::HasSubfolder(const std::string& source, const std::string& name) {
  const std::string folder = AsFolder(source);
  const std::string wanted = folder + name + "/";
  if (!IsRemote(source)) return !source.empty() && IsLocalFolder(wanted);
  if ((IsWeb(source) && !options_.file_system) || IsPattern(source)) return false;
  try {
    // A name with an extension is likelier a file's, which is then opened anyway.
    if (HasExtension(source) && !IsFolder(source, false)) return false;
    if (const std::lock_guard lock(mutex_); children_.contains(folder))
      return seen_.contains(wanted);
    bool has_stopped = false;
    const auto is_enough = [&](const std::vector<Entry>& entries) {
      return has_stopped = std::ranges::count(entries, wanted, &Entry::path) > 0;
    };
    std::vector<Entry> entries =
        WithPlace([&] { return Shown(folder); },
                  [&] { return Noted(StoreOf(source).SomeChildren(folder, "", is_enough)); });
    if (!has_stopped) KeepChildren(folder, std::move(entries));
  } catch (const Error& error) {
    // It may yet be a file, or a folder that has only hidden names.
    if (!IsRefusal(error)) throw;
  }
  return IsKnownToHold(wanted, "");
}

bool Storage::IsKnownToHold(const std::string& folder, std::string_view ending) {
  const auto fits = [&](const std::string& name) { return name.ends_with(ending); };
  if (!IsRemote(folder)) {
    return IsLocalFolder(folder) &&
           (ending.empty() ||
            (access(folder.c_str(), R_OK) == 0 && std::ranges::any_of(LocalNamesIn(folder), fits)));
  }
  const std::lock_guard lock(mutex_);
  for (auto path = seen_.lower_bound(folder); path != seen_.end() && path->starts_with(folder);
       ++path) {
    if (fits(*path)) return true;
  }
  return false;
}

std::vector<Entry> Storage::ListFiles(const std::string& source, bool is_one_of_many) {
  if (source.empty() || source.find('\0') != std::string::npos)
    Fail(ErrorKind::kInvalidArgument, "a path is empty or holds a zero byte");
  if (!IsRemote(source)) return EntriesOf(ListLocalFiles(source));
  const bool is_pattern = IsPattern(source);
  if (!is_pattern && !IsFolder(source, is_one_of_many)) return {{source}};
  const std::string prefix = is_pattern ? source.substr(0, FindWildcard(source)) : AsFolder(source);
  {
    const std::lock_guard lock(mutex_);
    const auto known = is_pattern ? children_.end() : children_.find(prefix);
    if (known != children_.end() &&
        std::none_of(known->second.begin(), known->second.end(), std::mem_fn(&Entry::is_folder)))
      return known->second;
  }
  return Matching(WithPlace([&] { return Shown(source); },
                            [&] { return Noted(StoreOf(source).Descendants(prefix)); }),
                  is_pattern ? source : prefix, prefix.rfind('/') + 1);
}

std::vector<Entry> Storage::ListLevels(const std::string& folder, size_t depth,
                                       const std::string& pattern) {
  if (!IsRemote(folder)) return EntriesOf(ListLocalLevels(folder, depth));
  std::vector<Entry> entries = {{AsFolder(folder)}};
  for (; depth > 0; --depth) {
    std::vector<std::vector<Entry>> levels(entries.size());
    ForEachListing(folder, entries.size(), [&](size_t i) {
      levels[i] = entries[i].is_folder() ? Children(StoreOf(folder), entries[i].path)
                                         : std::vector{entries[i]};
    });
    entries.clear();
    for (const std::vector<Entry>& level : levels)
      entries.insert(entries.end(), level.begin(), level.end());
    if (!pattern.empty()) KeepPossibleMatches(pattern, entries);
  }
  return entries;
}

void Storage::ForEachListing(const std::string& example, size_t count,
                             const std::function<void(size_t)>& list) const {
  if (count < 2 || !IsRemote(example)) return ParallelFor(count, list);
  RunAsTask(1, kRemoteJobs, [&] { ParallelFor(count, list); });
}

void Storage::EndListing() {
  const std::lock_guard lock(mutex_);
  children_.clear();
  seen_.clear();
}

void Storage::OpenAhead(std::span<const std::string> paths) {
  ForEachListing(paths[0], paths.size(), [&](size_t i) {
    if (!IsRemote(paths[i])) return;
    try {
      Counters uncounted;
      auto file = Open(paths[i], uncounted);
      const std::lock_guard lock(mutex_);
      opened_[paths[i]].swap(file);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) throw;
      const std::lock_guard lock(mutex_);
      refused_.emplace(paths[i], error);
    }
  });
}

std::shared_ptr<const InputFile> Storage::Open(const std::string& path, Counters& counters) {
  if (!IsRemote(path)) return OpenLocalFile(path);
  {
    const std::lock_guard lock(mutex_);
    if (const auto opened = opened_.extract(path)) return opened.mapped();
    if (const auto refused = refused_.extract(path)) throw Error(refused.mapped());
  }
  return StoreOf(path).Open(path, counters);
}

}  // namespace lakesift
