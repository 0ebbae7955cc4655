#include "io/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "base/fail.h"
#include "io/output_file.h"

namespace lakesift {
namespace {

constexpr int kPauseMilliseconds = 50;

// 1 when there are bytes or the end, 0 after a pause, and -1 after a signal.
int AwaitBytes(int descriptor) {
  pollfd wanted{descriptor, POLLIN, 0};
  return poll(&wanted, 1, kPauseMilliseconds);
}

size_t CopyFrom(const std::string& kept, size_t& position, std::span<uint8_t> out) {
  const size_t size = std::min(out.size(), kept.size() - position);
  std::copy_n(kept.data() + position, size, out.data());
  position += size;
  return size;
}

}  // namespace

bool IsPipe(const std::string& path) {
  struct stat status {};
  return path == kStandardInput ||
         (stat(path.c_str(), &status) == 0 &&
          (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode)));
}

void FailAlreadyRead() {
  Fail(ErrorKind::kInvalidArgument,
       "this source can be read only once, and has been; keep the rows of the first run, or save "
       "them to a file");
}

class Pipe::Peeker final : public ByteStream {
 public:
  explicit Peeker(Pipe& pipe) : pipe_(pipe) {}

  size_t Read(std::span<uint8_t> out) override {
    const std::lock_guard lock(pipe_.mutex_);
    if (position_ == pipe_.kept_.size() && !(pipe_.has_ended_ && !pipe_.is_taken_)) {
      if (pipe_.is_taken_) FailAlreadyRead();
      pipe_.kept_ += AsText(out.first(pipe_.ReadNew(out, nullptr)));
    }
    return CopyFrom(pipe_.kept_, position_, out);
  }

 private:
  Pipe& pipe_;
  size_t position_ = 0;
};

// Once the pipe is taken, nothing else changes it.
class Pipe::Taker final : public ByteStream {
 public:
  Taker(Pipe& pipe, Counters& counters, std::function<void()> check)
      : pipe_(pipe), counters_(counters), check_(std::move(check)) {}

  size_t Read(std::span<uint8_t> out) override {
    const size_t size = position_ < pipe_.kept_.size() ? CopyFrom(pipe_.kept_, position_, out)
                        : has_ended_                   ? 0
                                                       : pipe_.ReadNew(out, check_);
    has_ended_ = size == 0;
    counters_.Add(&Metrics::bytes_read, size);
    return size;
  }

  bool IsIdle() override {
    return position_ == pipe_.kept_.size() && !pipe_.has_ended_ &&
           AwaitBytes(pipe_.descriptor()) == 0;
  }

 private:
  Pipe& pipe_;
  Counters& counters_;
  std::function<void()> check_;
  size_t position_ = 0;
  bool has_ended_ = false;
};

std::unique_ptr<ByteStream> Pipe::Peek() { return std::make_unique<Peeker>(*this); }

std::unique_ptr<ByteStream> Pipe::Take(Counters& counters, std::function<void()> check) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_taken_, true)) FailAlreadyRead();
  return std::make_unique<Taker>(*this, counters, std::move(check));
}

std::shared_ptr<const InputFile> Pipe::Spool() {
  std::unique_lock lock(mutex_);
  if (spool_) return spool_;
  lock.unlock();
  Descriptor file = TemporaryFile();
  Counters uncounted;
  const auto stream = Take(uncounted, nullptr);
  Buffer piece(size_t{1} << 20);
  while (const size_t size = stream->Read({piece.data(), piece.size()})) {
    if (const int failure = WriteAll(file.get(), {piece.as<char>(), size}))
      FailSystem("cannot write a temporary file", failure);
  }
  lock.lock();
  return spool_ = AdoptLocalFile(std::move(file));
}

int Pipe::descriptor() {
  // Without O_NONBLOCK, opening would wait for a writer, and could not be stopped.
  if (!descriptor_)
    descriptor_.emplace(path_ == kStandardInput
                            ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                            : open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!*descriptor_) FailSystem("cannot open", errno);
  return descriptor_->get();
}

size_t Pipe::ReadNew(std::span<uint8_t> out, const std::function<void()>& check) {
  while (!has_ended_) {
    if (check) check();
    const int ready = AwaitBytes(descriptor());
    if (ready < 0 && !check) Fail(ErrorKind::kCancelled, "the read was interrupted");
    if (ready <= 0) continue;
    const ssize_t size = read(descriptor(), out.data(), out.size());
    if (size > 0) return size;
    if (size < 0 && errno != EINTR && errno != EAGAIN) FailSystem("cannot read", errno);
    has_ended_ = size == 0;
  }
  return 0;
}

}  // namespace lakesift
