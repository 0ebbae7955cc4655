#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>

#include "base/buffer.h"
#include "cache/key.h"
#include "io/descriptor.h"

namespace lakesift {

// Bytes by name, in files that any number of threads and processes of one user may share. The least
// recently used go first. Whatever goes wrong with a file, from a full disk to a writer that was
// killed, only makes a miss.
class CacheDirectory {
 public:
  struct Name {
    Digest file{};
    uint64_t number = 0;
  };

  struct Item {
    Name name;
    std::span<const uint8_t> bytes;
  };

  // Makes a private folder within `path`, or throws an Error that names it.
  CacheDirectory(const std::string& path, uint64_t capacity);

  uint64_t capacity() const { return capacity_; }

  // Nothing unless the entry is whole, and has at most `most_bytes`.
  std::optional<Bytes> Read(const Name& name, size_t most_bytes) const;
  // It waits for other writers, for as long as they get on.
  void Write(std::span<const Item> items) const;
  void Clear() const;

 private:
  // Anew for each use, since it may be deleted at any time.
  Descriptor OpenFolder() const;
  Descriptor MakeFolder() const;

  std::string parent_;
  std::string folder_;
  uint64_t capacity_;
  mutable std::atomic<uint64_t> stalled_at_ = UINT64_MAX;  // The usage at which one last did not.
};

}  // namespace lakesift
