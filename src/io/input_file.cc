#include "io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <system_error>

#include "base/fail.h"
#include "base/runtime/tasks.h"

namespace lakesift {
namespace {

LocalIdentity IdentityOf(const struct stat& status) {
  return {status.st_ino,
          {status.st_ctim.tv_sec, status.st_ctim.tv_nsec},
          {status.st_mode, status.st_uid, status.st_gid, status.st_nlink},
          status.st_dev,
          {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
          static_cast<uint64_t>(status.st_size)};
}

// Reads with pread: a mapping would turn a file that shrinks into a signal.
class LocalFile final : public InputFile {
 public:
  explicit LocalFile(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
    const auto now = std::chrono::system_clock::now();
    status_ = Status();
    is_settled_ = std::chrono::seconds(status_.st_ctim.tv_sec) +
                      std::chrono::nanoseconds(status_.st_ctim.tv_nsec) + kSettlingTime <
                  now.time_since_epoch();
    if (!S_ISREG(status_.st_mode)) Fail(ErrorKind::kUnsupported, "not a regular file");
    version_ = {static_cast<uint64_t>(status_.st_size),
                fmt::format("{}.{:09}", status_.st_mtim.tv_sec, status_.st_mtim.tv_nsec),
                IdentityOf(status_)};
  }

  const FileVersion& version() const override { return version_; }
  std::string shared_name() const override { return is_settled_ ? IdentityOf(status_).Name() : ""; }

  void Read(std::span<const ReadRequest> requests, Counters& counters) const override {
    constexpr uint64_t kBytesWorthSharing = uint64_t{1} << 20;
    uint64_t total = 0;
    for (const ReadRequest& request : requests) total += request.out.size();
    const auto read = [&](size_t i) { ReadInto(requests[i].offset, requests[i].out); };
    if (total >= kBytesWorthSharing) {
      ParallelFor(requests.size(), read);
    } else {
      for (size_t i = 0; i < requests.size(); ++i) read(i);
    }
    counters.Add(&Metrics::requests, requests.size());
    counters.Add(&Metrics::bytes_read, total);
  }

 private:
  void ReadInto(uint64_t offset, std::span<uint8_t> out) const {
    const ByteRange range{offset, out.size()};
    size_t done = 0;
    while (done < range.length) {
      const ssize_t size = pread(descriptor_.get(), out.data() + done, range.length - done,
                                 static_cast<off_t>(range.offset + done));
      if (size == 0) break;
      if (size < 0 && errno != EINTR)
        FailSystem(fmt::format("cannot read at byte {}", range.offset + done), errno);
      done += std::max<ssize_t>(size, 0);
    }
    const struct stat now = Status();
    if (done < range.length || now.st_size != status_.st_size ||
        now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec ||
        !IdentityOf(now).HasBytesOf(IdentityOf(status_))) {
      Fail(ErrorKind::kIo, "the file changed while it was being read");
    }
  }

  struct stat Status() const {
    struct stat status {};
    if (fstat(descriptor_.get(), &status) != 0) FailSystem("cannot examine", errno);
    return status;
  }

  Descriptor descriptor_;
  struct stat status_ {};
  FileVersion version_;
  bool is_settled_ = false;
};

}  // namespace

std::string LocalIdentity::Name() const {
  return fmt::format("file {} {} {} {}.{} {}.{}", device, inode, size, modified.first,
                     modified.second, changed.first, changed.second);
}

uint64_t Fingerprint(const InputFile& file) {
  std::array<uint8_t, 4096> bytes{};
  const uint64_t size = std::min<uint64_t>(file.version().size, bytes.size());
  const ReadRequest tail{file.version().size - size, {bytes.data(), size}};
  Counters uncounted;
  if (size > 0) file.Read({&tail, 1}, uncounted);
  return XXH64(bytes.data(), size, 0);
}

std::unique_ptr<InputFile> OpenLocalFile(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!descriptor) FailSystem("cannot open", errno);
  return AdoptLocalFile(std::move(descriptor));
}

std::unique_ptr<InputFile> AdoptLocalFile(Descriptor descriptor) {
  return std::make_unique<LocalFile>(std::move(descriptor));
}

bool IsUntouched(const std::string& path, const LocalIdentity& identity) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && IdentityOf(status) == identity;
}

uint64_t LocalFileSize(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) FailSystem("cannot examine", errno);
  return status.st_size;
}

void FailSystem(std::string_view action, int error_number) {
  Fail(error_number == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "{}: {}", action,
       std::generic_category().message(error_number));
}

}  // namespace lakesift
