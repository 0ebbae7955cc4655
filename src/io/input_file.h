#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "base/counters.h"
#include "io/descriptor.h"
#include "lakesift/byte_range.h"

namespace lakesift {

// What this machine knows of a local file besides its size and modification time, which a copy can
// share. It means nothing elsewhere, so it is never stored.
struct LocalIdentity {
  // A change of owner, mode or links moves the change time too, and leaves the bytes alone.
  bool HasBytesOf(const LocalIdentity& earlier) const {
    return inode == earlier.inode && (changed == earlier.changed || access != earlier.access);
  }

  // No other state of any file has it, once the clock has moved on.
  std::string Name() const;

  uint64_t inode = 0;
  std::pair<int64_t, int64_t> changed{};
  std::array<uint64_t, 4> access{};
  uint64_t device = 0;
  std::pair<int64_t, int64_t> modified{};
  uint64_t size = 0;

  bool operator==(const LocalIdentity&) const = default;
};

// Tells one state of a file from any other.
struct FileVersion {
  bool operator==(const FileVersion& other) const {
    return size == other.size && tag == other.tag &&
           (!local || !other.local || local->HasBytesOf(*other.local));
  }

  uint64_t size = 0;
  std::string tag;
  std::optional<LocalIdentity> local{};
};

// Clocks tick coarsely, so a file that changed more lately than this may change again unnoticed.
inline constexpr std::chrono::seconds kSettlingTime(2);

// What could be read from remote storage in the time of one more round trip, on the safe side.
inline constexpr uint64_t kRoundTripBytes = uint64_t{256} << 10;
// How many files, segments or listings wait for remote storage at once.
inline constexpr size_t kRemoteJobs = 32;

// One connection to an object store is slow, so larger reads use several.
constexpr uint64_t MostRequestBytes(uint64_t trip_bytes) {
  return std::max(trip_bytes, uint64_t{2} << 20);
}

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
  // Of a remote file: what one connection has been seen to carry in the time of a round trip.
  virtual uint64_t trip_bytes() const { return kRoundTripBytes; }
  // Whether Read could give bytes of another version, because the storage does not tell them apart.
  virtual bool may_change_unseen() const { return false; }
  // What stands for these very bytes in any table. Empty if nothing surely does.
  virtual std::string shared_name() const { return {}; }
  // Fills the requests, side by side if it can, with bytes that must lie in the file. Throws if the
  // file has changed since it was opened.
  virtual void Read(std::span<const ReadRequest> requests, Counters& counters) const = 0;
};

// A hash of a file's last bytes, which tells most files of one size and date apart on any machine.
uint64_t Fingerprint(const InputFile& file);

std::unique_ptr<InputFile> OpenLocalFile(const std::string& path);
std::unique_ptr<InputFile> AdoptLocalFile(Descriptor descriptor);
// Whether nothing at all has happened to the file at `path`. This is quicker than opening it.
bool IsUntouched(const std::string& path, const LocalIdentity& identity);
// Without opening it.
uint64_t LocalFileSize(const std::string& path);

// Throws the Error that the system's `error_number` stands for.
[[noreturn]] void FailSystem(std::string_view action, int error_number);

}  // namespace lakesift
