#pragma once

#include <functional>
#include <memory>

#include "read/cached/block_cache.h"

namespace lakesift {

// A block that needs no file. Null if the cache lacks a column that will be asked for.
std::unique_ptr<Block> BlockAtHand(std::shared_ptr<const BlockCache> cache, RowRange rows);

// `stored` from `first_row` on, with its columns from the cache or into it. Once it is prepared,
// `on_prepared` is told where it ends.
std::unique_ptr<Block> CachingBlock(std::shared_ptr<const BlockCache> cache,
                                    std::unique_ptr<Block> stored, uint64_t first_row,
                                    std::function<void(uint64_t)> on_prepared);

}  // namespace lakesift
