#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace lakesift {

struct CacheTiers;

struct CacheOptions {
  // The most memory that it takes, besides what runs do. With 0, only the directory is used.
  uint64_t size = 2'000'000'000;
  // Unless it is empty: where the bytes of remote files are kept, for other processes too.
  std::string directory{};
  uint64_t directory_size = 10'000'000'000;
};

struct CacheStats {
  uint64_t bytes = 0;  // In memory now.
  // Since the cache was made, counted as in Metrics.
  uint64_t hits = 0;
  uint64_t misses = 0;
  uint64_t evictions = 0;  // Entries that were dropped from memory for want of room.
};

// Keeps what scans have read, for later scans of any table that is opened with it. It never changes
// an answer. Thread-safe; copies are the same cache, and a forked child gets a copy of its own.
class Cache {
 public:
  // Makes the directory, and throws an Error if that cannot be written or kept private.
  explicit Cache(const CacheOptions& options = {});

  CacheStats stats() const;
  // Empties the memory and the directory. Runs and batches are not disturbed.
  void Clear() const;

  const std::shared_ptr<CacheTiers>& tiers() const { return tiers_; }  // Internal.

 private:
  std::shared_ptr<CacheTiers> tiers_;
};

}  // namespace lakesift
