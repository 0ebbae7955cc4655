#pragma once

#include <optional>

#include "cache/memory_cache.h"
#include "io/cache/cache_directory.h"

namespace lakesift {

// What stands behind a Cache.
struct CacheTiers {
  explicit CacheTiers(const CacheOptions& options) : memory(options.size) {
    if (!options.directory.empty()) directory.emplace(options.directory, options.directory_size);
  }

  MemoryCache memory;
  std::optional<CacheDirectory> directory;
};

}  // namespace lakesift
