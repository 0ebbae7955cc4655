#include "io/output_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <random>

#include "base/fail.h"
#include "base/system.h"
#include "io/descriptor.h"

namespace lakesift {
namespace {

namespace fs = std::filesystem;

// A hidden folder that is removed with all that it then holds.
class Staging {
 public:
  Staging(const fs::path& parent, mode_t mode)
      : path_(parent / fmt::format(".lakesift-{:08x}.tmp", std::random_device()())) {
    if (mkdir(path_.c_str(), mode) != 0)
      FailSystem(parent.string() + ": cannot create a folder", errno);
  }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void CheckIsReplaceable(const std::string& path, const fs::path& folder,
                        std::span<const std::string> inputs) {
  if (!fs::is_directory(folder)) FailSystem(path + ": cannot write", ENOTDIR);
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (AsFolder(fs::canonical(input, ignored)).starts_with(AsFolder(folder)))
      Fail(ErrorKind::kInvalidArgument, "{}: it holds an input of the scan; write to another",
           path);
  }
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() ? name.find('=') != std::string::npos
                             : name.starts_with(kPartStem) && entry.path().parent_path() != folder)
      continue;
    Fail(ErrorKind::kInvalidArgument,
         "{}: it holds {}, which no partitioned write made; remove the folder, or write to another",
         path, entry.path().string());
  }
}

void AsIoErrors(const std::string& path, const std::function<void()>& work) try {
  work();
} catch (const fs::filesystem_error& error) {
  Fail(ErrorKind::kIo, "{}: {}", path, error.what());
}

}  // namespace

void ReplaceFolder(const std::string& path, std::span<const std::string> inputs,
                   const FillTarget& write) {
  AsIoErrors(path, [&] {
    fs::path target = fs::weakly_canonical(fs::absolute(path));
    if (!target.has_filename()) target = target.parent_path();
    const bool exists = fs::exists(target);
    if (exists) CheckIsReplaceable(path, target, inputs);
    const Staging staging(target.parent_path(), 0777);
    write(staging.path());
    if (exists) {
      fs::permissions(staging.path(), fs::status(target).permissions());
      // A crash must not leave empty files in place of old ones.
      syncfs(Descriptor(open(staging.path().c_str(), O_RDONLY | O_CLOEXEC)).get());
    }
    if (exists &&
        renameat2(AT_FDCWD, staging.path().c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0)
      return;
    // A file system that cannot swap has no folder of this name for a moment.
    const Staging old(target.parent_path(), 0700);
    if (exists) fs::rename(target, old.path());
    std::error_code error;
    fs::rename(staging.path(), target, error);
    if (error && exists) fs::rename(old.path(), target);
    if (error) FailSystem(path + ": cannot write", error.value());
  });
}

void UploadFile(Storage& storage, const std::string& url, std::span<const std::string> inputs,
                const FillTarget& write, const std::function<void()>& check) {
  const std::string shown = storage.Shown(url);
  if (std::ranges::count(inputs, shown) > 0) {
    Fail(ErrorKind::kInvalidArgument, "{}: this file is an input of the scan; write to another",
         shown);
  }
  AsIoErrors(shown, [&] {
    const Staging staging(fs::temp_directory_path(), 0700);
    const std::string file = staging.path() / "data";
    std::ofstream{file}.close();
    write(file);
    WithPlace([&] { return shown + ": cannot write"; },
              [&] { storage.StoreOf(url).Upload(url, file, check); });
  });
}

void UploadFolder(Storage& storage, const std::string& url, const FillTarget& write,
                  const std::function<void()>& check) {
  const std::string folder = AsFolder(url);
  const std::string shown = storage.Shown(folder);
  if (!storage.ListQuickly(folder).empty()) {
    Fail(ErrorKind::kInvalidArgument,
         "{}: it is not empty, and S3 cannot replace a folder at once; write to another", shown);
  }
  AsIoErrors(shown, [&] {
    const Staging staging(fs::temp_directory_path(), 0700);
    write(staging.path());
    RemoteStore& store = storage.StoreOf(url);
    std::vector<std::string> uploaded;
    try {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(staging.path())) {
        if (entry.is_directory()) continue;
        const std::string target =
            folder + entry.path().lexically_relative(staging.path()).string();
        WithPlace([&] { return storage.Shown(target) + ": cannot write"; },
                  [&] { store.Upload(target, entry.path(), check); });
        uploaded.push_back(target);
      }
    } catch (...) {
      for (const std::string& target : uploaded) store.Remove(target);
      throw;
    }
  });
}

}  // namespace lakesift
