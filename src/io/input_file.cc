#include "io/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/fail.h"
#include "io/descriptor.h"

namespace lakesift {
namespace {

// Reads with pread: a mapping would turn a file that shrinks into a signal.
class LocalFile final : public InputFile {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit LocalFile(const std::string& path)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!descriptor_) FailSystem("cannot open", errno);
    status_ = Status();
    if (!S_ISREG(status_.st_mode)) Fail(ErrorKind::kUnsupported, "not a regular file");
    version_ = {static_cast<uint64_t>(status_.st_size),
                fmt::format("{}.{:09}", status_.st_mtim.tv_sec, status_.st_mtim.tv_nsec)};
  }

  const FileVersion& version() const override { return version_; }
  uint64_t cheap_gap() const override { return 4096; }

  Bytes Read(ByteRange range) const override {
    Buffer buffer(range.length);
    size_t done = 0;
    while (done < range.length) {
      const ssize_t size = pread(descriptor_.get(), buffer.data() + done, range.length - done,
                                 static_cast<off_t>(range.offset + done));
      if (size == 0) break;
      if (size < 0 && errno != EINTR)
        FailSystem(fmt::format("cannot read at byte {}", range.offset + done), errno);
      done += std::max<ssize_t>(size, 0);
    }
    const struct stat now = Status();
    if (done < range.length || now.st_size != status_.st_size ||
        now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec) {
      Fail(ErrorKind::kIo, "the file changed while it was being read");
    }
    return buffer;
  }

 private:
  struct stat Status() const {
    struct stat status {};
    if (fstat(descriptor_.get(), &status) != 0) FailSystem("cannot examine", errno);
    return status;
  }

  Descriptor descriptor_;
  struct stat status_ {};
  FileVersion version_;
};

}  // namespace

std::unique_ptr<InputFile> OpenLocalFile(const std::string& path) {
  return std::make_unique<LocalFile>(path);
}

void FailSystem(std::string_view action, int error_number) {
  Fail(error_number == ENOENT ? ErrorKind::kNotFound : ErrorKind::kIo, "{}: {}", action,
       std::generic_category().message(error_number));
}

}  // namespace lakesift
