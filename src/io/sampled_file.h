#pragma once

#include <utility>
#include <vector>

#include "base/buffer.h"
#include "base/runtime/lasting_mutex.h"
#include "io/input_file.h"

namespace lakesift {

// A remote file whose start is read to learn its form, and then again for its rows. It holds those
// bytes for the first such reading, so that they are fetched once, if the memory limit has room.
class SampledFile final : public InputFile {
 public:
  explicit SampledFile(std::shared_ptr<const InputFile> file) : file_(std::move(file)) {}

  const FileVersion& version() const override { return file_->version(); }
  bool is_remote() const override { return true; }
  uint64_t trip_bytes() const override { return file_->trip_bytes(); }
  void Read(std::span<const ReadRequest> requests, Counters& counters) const override;

  // The file, with whatever is held. Nothing is held afterwards.
  std::shared_ptr<const InputFile> HandOver();

 private:
  std::shared_ptr<const InputFile> file_;
  mutable BriefMutex mutex_;
  mutable std::vector<Bytes> start_;
  mutable uint64_t start_size_ = 0;
};

}  // namespace lakesift
