#include "io/cache/cache_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>
#include <vector>

#include "base/bits.h"
#include "base/fail.h"
#include "base/runtime/tasks.h"
#include "io/input_file.h"
#include "io/output_file.h"

namespace lakesift {
namespace {

// An entry is a checksum and then the bytes. The checksum covers its name and this number too, so
// an entry of another layout, or one that was moved, is damaged.
constexpr uint64_t kLayoutVersion = 1;
constexpr size_t kChecksumBytes = sizeof(uint64_t);
constexpr const char* kLedgerName = "usage";
constexpr int kFileFlags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

std::string FileNameOf(const CacheDirectory::Name& name) {
  return fmt::format("{:016x}{:016x}-{:x}", name.file[0], name.file[1], name.number);
}

uint64_t ChecksumOf(const CacheDirectory::Name& name, std::span<const uint8_t> bytes) {
  const std::array identity = {kLayoutVersion, name.file[0], name.file[1], name.number};
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(),
                              XXH3_64bits(identity.data(), sizeof(identity)));
}

uint64_t RoomFor(uint64_t file_size) { return RoundUp(file_size, 4096); }

// How much room the entries take. Whoever adds or evicts holds its lock, which the system frees
// when a process dies. The figure is raised before a write, so it is never too low.
class Ledger {
 public:
  Ledger(int folder, std::atomic<uint64_t>& stalled_at)
      : folder_(folder),
        file_(openat(folder, kLedgerName, O_RDWR | O_CREAT | kFileFlags, S_IRUSR | S_IWUSR)) {
    constexpr std::chrono::seconds kPatience(2);
    uint64_t seen = Read()[0];
    auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (file_ && !(is_locked_ = flock(file_.get(), LOCK_EX | LOCK_NB) == 0) &&
           errno == EWOULDBLOCK) {
      CheckCancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      // A process that has been stopped with the lock must not hold up the others.
      const auto now = std::chrono::steady_clock::now();
      if (const uint64_t used = Read()[0]; std::exchange(seen, used) != used)
        deadline = now + kPatience;
      if (now > deadline) stalled_at = seen;
      if (stalled_at == seen) return;
    }
    stalled_at = UINT64_MAX;
  }
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  // Closing would not be enough, since a forked child may have the descriptor too.
  ~Ledger() {
    if (is_locked_) flock(file_.get(), LOCK_UN);
  }

  bool Reserve(uint64_t bytes, uint64_t capacity) const {
    if (!is_locked_ || bytes > capacity) return false;
    const Record record = Read();
    const bool is_sound = record[0] == ~record[1];
    uint64_t used = record[0];
    // Listing the folder is slow, so it makes room for many entries at once.
    if (!is_sound || used > capacity - bytes) used = EvictDownTo((capacity - bytes) / 8 * 7);
    return Note(used + bytes);
  }

  void EvictAll() const {
    const uint64_t used = EvictDownTo(0);
    if (is_locked_) Note(used);
  }

 private:
  using Record = std::array<uint64_t, 2>;  // The figure, and its complement.

  struct Listed {
    std::pair<int64_t, int64_t> last_use;
    std::string name;
    uint64_t bytes;
  };

  Record Read() const {
    Record record{};
    return pread(file_.get(), record.data(), sizeof(record), 0) == sizeof(record) ? record
                                                                                  : Record();
  }

  bool Note(uint64_t used) const {
    const Record record = {used, ~used};
    return pwrite(file_.get(), record.data(), sizeof(record), 0) == sizeof(record);
  }

  std::vector<Listed> List() const {
    std::vector<Listed> entries;
    dirent** names = nullptr;
    const int count = scandirat(folder_, ".", &names, nullptr, nullptr);
    for (int i = 0; i < count; ++i) {
      const std::string name = names[i]->d_name;
      std::free(names[i]);
      struct stat status {};
      if (name != kLedgerName &&
          fstatat(folder_, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
          S_ISREG(status.st_mode))
        entries.push_back(
            {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, name, RoomFor(status.st_size)});
    }
    std::free(names);
    return entries;
  }

  // Returns the room that the rest take.
  uint64_t EvictDownTo(uint64_t most) const {
    std::vector<Listed> entries = List();
    std::ranges::sort(entries, std::greater(), &Listed::last_use);
    uint64_t listed = 0;
    uint64_t kept = 0;
    for (const Listed& entry : entries) {
      listed += entry.bytes;
      const bool stays = listed <= most && entry.bytes > 0;
      if (stays || unlinkat(folder_, entry.name.c_str(), 0) != 0) kept += entry.bytes;
    }
    return kept;
  }

  int folder_;
  Descriptor file_;
  bool is_locked_ = false;
};

}  // namespace

CacheDirectory::CacheDirectory(const std::string& path, uint64_t capacity)
    // The ledger takes room too.
    : capacity_(capacity - std::min(capacity, RoomFor(1))) {
  WithPlace([&] { return "the cache directory " + path; },
            [&] {
              if (path.find('\0') != std::string::npos)
                Fail(ErrorKind::kInvalidArgument, "the path holds a zero byte");
              std::error_code ignored;
              parent_ = std::filesystem::absolute(path, ignored);
              folder_ = fmt::format("{}/lakesift-{}", parent_, geteuid());
              MakeFolder();
            });
}

// Whoever can write an entry can change an answer, so any other folder counts as missing.
Descriptor CacheDirectory::OpenFolder() const {
  Descriptor folder(open(folder_.c_str(), O_RDONLY | O_DIRECTORY | kFileFlags));
  struct stat status {};
  if (!folder || fstat(folder.get(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return Descriptor(-1);
  if ((status.st_mode & ACCESSPERMS) != S_IRWXU) fchmod(folder.get(), S_IRWXU);
  return folder;
}

Descriptor CacheDirectory::MakeFolder() const {
  std::error_code error;
  if (std::filesystem::create_directories(parent_, error)) chmod(parent_.c_str(), S_IRWXU);
  if (error) FailSystem("cannot make it", error.value());
  if (mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    FailSystem("cannot write there", errno);
  Descriptor folder = OpenFolder();
  if (!folder)
    Fail(ErrorKind::kIo, "{} is not a folder that only this user can write; remove it", folder_);
  return folder;
}

std::optional<Bytes> CacheDirectory::Read(const Name& name, size_t most_bytes) const {
  const Descriptor file(
      openat(OpenFolder().get(), FileNameOf(name).c_str(), O_RDONLY | kFileFlags));
  if (!file) return std::nullopt;
  Buffer buffer(kChecksumBytes + most_bytes + 1);
  const ssize_t size = pread(file.get(), buffer.data(), buffer.size(), 0);
  if (size < static_cast<ssize_t>(kChecksumBytes) || size == std::ssize(buffer))
    return std::nullopt;
  buffer.Resize(size);
  const Bytes entry = std::move(buffer);
  Bytes bytes = entry.From(kChecksumBytes);
  if (Load<uint64_t>(entry.data()) != ChecksumOf(name, bytes.span())) return std::nullopt;
  futimens(file.get(), nullptr);
  return bytes;
}

void CacheDirectory::Write(std::span<const Item> items) const try {
  const Descriptor folder = MakeFolder();
  const Ledger ledger(folder.get(), stalled_at_);
  for (const auto& [name, bytes] : items) {
    if (!ledger.Reserve(RoomFor(kChecksumBytes + bytes.size()), capacity_)) return;
    const std::string file_name = FileNameOf(name);
    unlinkat(folder.get(), file_name.c_str(), 0);
    const Descriptor file(openat(folder.get(), file_name.c_str(),
                                 O_WRONLY | O_CREAT | O_EXCL | kFileFlags, S_IRUSR | S_IWUSR));
    const uint64_t checksum = ChecksumOf(name, bytes);
    if (!file ||
        WriteAll(file.get(), {reinterpret_cast<const char*>(&checksum), kChecksumBytes}) != 0 ||
        WriteAll(file.get(), AsText(bytes)) != 0) {
      unlinkat(folder.get(), file_name.c_str(), 0);
      return;
    }
  }
} catch (const Error& error) {
  if (error.kind() == ErrorKind::kCancelled) throw;
}

void CacheDirectory::Clear() const {
  if (const Descriptor folder = OpenFolder()) Ledger(folder.get(), stalled_at_).EvictAll();
}

}  // namespace lakesift
