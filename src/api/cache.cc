#include "lakesift/cache.h"

#include "io/cache/tiers.h"

namespace lakesift {

Cache::Cache(const CacheOptions& options) : tiers_(std::make_shared<CacheTiers>(options)) {}

CacheStats Cache::stats() const { return tiers_->memory.stats(); }

void Cache::Clear() const {
  tiers_->memory.Clear();
  if (tiers_->directory) tiers_->directory->Clear();
}

}  // namespace lakesift
