#include "io/listing.h"

#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "io/input_file.h"

namespace lakesift {
namespace {

namespace fs = std::filesystem;

class Lister {
 public:
  std::vector<std::string> Take() && {
    std::sort(files_.begin(), files_.end());
    files_.erase(std::unique(files_.begin(), files_.end()), files_.end());
    return std::move(files_);
  }

  void AddLevels(const fs::path& folder, size_t depth) {
    ForEachEntry(folder, false, [&](const fs::path& entry) {
      if (!IsLocalFolder(entry)) return Match(entry, {});
      depth > 1 ? AddLevels(entry, depth - 1) : files_.push_back(entry / "");
    });
  }

  // Adds what lies at the rest of a pattern, `parts`, beneath `base`.
  void Match(const fs::path& base, std::span<const std::string> parts) {
    CheckCancelled();
    std::error_code ignored;
    if (parts.empty()) {
      if (fs::is_directory(base, ignored))
        return ForEachEntry(base, false, [&](const fs::path& entry) { Match(entry, {}); });
      // A broken link is listed, so that it is reported and not silently left out.
      if (fs::is_regular_file(base, ignored) ||
          (fs::is_symlink(base, ignored) && !fs::exists(base, ignored)))
        files_.push_back(base);
      return;
    }
    const std::string& part = parts.front();
    if (!HasWildcard(part)) return Match(base / part, parts.subspan(1));
    if (!base.empty() && !fs::is_directory(base, ignored)) return;
    if (part == "**") Match(base, parts.subspan(1));
    ForEachEntry(base, IsHidden(part), [&](const fs::path& entry) {
      if (fnmatch(part.c_str(), entry.filename().c_str(), 0) == 0)
        Match(entry, parts.subspan(part == "**" ? 0 : 1));
    });
  }

 private:
  template <typename Visit>
  void ForEachEntry(const fs::path& folder, bool with_hidden, const Visit& visit) {
    const fs::path place = folder.empty() ? "." : folder;
    std::error_code error;
    const fs::path real = fs::canonical(place, error);
    std::vector<fs::path> entries;
    if (error) FailSystem(place.string() + ": cannot list", error.value());
    for (const std::string& name : LocalNamesIn(place)) {
      if (with_hidden || !IsHidden(name)) entries.push_back(folder / name);
    }
    // A link back to a folder above would never end.
    if (std::find(ancestors_.begin(), ancestors_.end(), real) != ancestors_.end()) return;
    ancestors_.push_back(real);
    for (const fs::path& entry : entries) visit(entry);
    ancestors_.pop_back();
  }

  std::vector<std::string> files_;
  std::vector<fs::path> ancestors_;
};

}  // namespace

size_t FindWildcard(std::string_view text) { return text.find_first_of("*?["); }

bool HasWildcard(const std::string& text) { return FindWildcard(text) != std::string::npos; }

// As in Spark, a partition key may start with an underscore.
bool IsHidden(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

// Not with fs::directory_iterator, which ends the process when memory runs out.
std::vector<std::string> LocalNamesIn(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  std::vector<std::string> names;
  while (stream) {
    errno = 0;
    const dirent* entry = readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): ours alone.
    if (entry == nullptr) break;
    if (const std::string_view name = entry->d_name; name != "." && name != "..")
      names.emplace_back(name);
  }
  if (const int error = errno; error != 0) FailSystem(folder + ": cannot list", error);
  return names;
}

bool IsLocalFolder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::vector<std::string> ListLocalLevels(const std::string& folder, size_t depth) {
  Lister lister;
  lister.AddLevels(folder, depth);
  return std::move(lister).Take();
}

std::vector<std::string> ListLocalFiles(const std::string& source) {
  std::error_code error;
  const fs::file_status status = fs::status(source, error);
  if (fs::exists(status) && !fs::is_directory(status)) return {source};

  Lister lister;
  if (fs::is_directory(status)) {
    lister.Match(source, {});
  } else if (source.find("://") != std::string::npos) {
    Fail(ErrorKind::kUnsupported,
         "{}:// sources need a file system of their own, such as one of fsspec or pyarrow",
         source.substr(0, source.find("://")));
  } else if (HasWildcard(source)) {
    const fs::path pattern(source);
    lister.Match({}, std::vector<std::string>(pattern.begin(), pattern.end()));
  } else {
    FailSystem(source, error.value());
  }
  return std::move(lister).Take();
}

}  // namespace lakesift
