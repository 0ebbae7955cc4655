#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/buffer.h"
#include "base/counters.h"
#include "io/descriptor.h"
#include "lakesift/byte_range.h"

namespace lakesift {

// Tells one state of a file from any other.
struct FileVersion {
  uint64_t size = 0;
  std::string tag;

  bool operator==(const FileVersion&) const = default;
};

class WorkerPool;

// What could be read from remote storage in the time of one more round trip, on the safe side.
inline constexpr uint64_t kRoundTripBytes = uint64_t{256} << 10;
// How many files, segments or listings wait for remote storage at once.
inline constexpr size_t kRemoteJobs = 32;

struct ReadRequest {
  uint64_t offset = 0;
  std::span<uint8_t> out;
};

// One version of a file, open for reading from any thread. Errors leave the path to the caller.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual const FileVersion& version() const = 0;

  // Whether each Read takes a round trip, whatever it asks for.
  virtual bool is_remote() const { return false; }
  // Fills the requests, side by side if it can, with bytes that must lie in the file. Throws if the
  // file has changed since it was opened. `pool` may be null.
  virtual void Read(std::span<const ReadRequest> requests, Counters& counters,
                    WorkerPool* pool) const = 0;
};

std::unique_ptr<InputFile> OpenLocalFile(const std::string& path);
std::unique_ptr<InputFile> AdoptLocalFile(Descriptor descriptor);
// Without opening it.
uint64_t LocalFileSize(const std::string& path);

// Throws the Error that the system's `error_number` stands for.
[[noreturn]] void FailSystem(std::string_view action, int error_number);

}  // namespace lakesift
