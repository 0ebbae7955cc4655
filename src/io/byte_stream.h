#pragma once

#include <memory>
#include <span>

#include "base/counters.h"
#include "io/input_file.h"

namespace lakesift {

// Bytes in order. Use from one thread at a time. Errors leave the path to the caller.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Fills the start of `out`, which has room for at least 4 bytes. Returns 0 only at the end.
  virtual size_t Read(std::span<uint8_t> out) = 0;
  // Whether a Read would have to wait for a writer that has paused.
  virtual bool IsIdle() { return false; }
};

// `counters` must outlive the result.
std::unique_ptr<ByteStream> StreamOf(std::shared_ptr<const InputFile> file, ByteRange range,
                                     Counters& counters);

}  // namespace lakesift
