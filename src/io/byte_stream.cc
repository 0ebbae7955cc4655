#include "io/byte_stream.h"

#include <algorithm>

namespace lakesift {
namespace {

class FileStream final : public ByteStream {
 public:
  FileStream(std::shared_ptr<const InputFile> file, ByteRange range, Counters& counters)
      : file_(std::move(file)), left_(range), counters_(counters) {}

  size_t Read(std::span<uint8_t> out) override {
    const size_t size = std::min<uint64_t>(out.size(), left_.length);
    if (size == 0) return 0;
    file_->ReadInto(left_.offset, out.first(size));
    left_ = {left_.offset + size, left_.length - size};
    counters_.Add(&Metrics::requests);
    counters_.Add(&Metrics::bytes_read, size);
    return size;
  }

 private:
  std::shared_ptr<const InputFile> file_;
  ByteRange left_;
  Counters& counters_;
};

}  // namespace

std::unique_ptr<ByteStream> StreamOf(std::shared_ptr<const InputFile> file, ByteRange range,
                                     Counters& counters) {
  return std::make_unique<FileStream>(std::move(file), range, counters);
}

}  // namespace lakesift
