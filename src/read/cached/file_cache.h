#pragma once

#include <memory>

#include "cache/memory_cache.h"

namespace lakesift {

// Where one version of a file has its entries.
struct FileCache {
  explicit operator bool() const { return memory != nullptr; }

  // For those that also depend on what `reading` has been told.
  FileCache ReadAs(DigestWriter reading) const { return {memory, reading.Add(file).Finish()}; }

  std::shared_ptr<MemoryCache> memory{};  // Null if the file is not cached.
  Digest file{};
};

}  // namespace lakesift
