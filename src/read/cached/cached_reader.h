#pragma once

#include <memory>

#include "format/reader.h"
#include "read/cached/file_cache.h"

namespace lakesift {

// A file of segments whose columns and indexes come from a cache where they can, and are added to
// it. `cache` must tell apart all the options that change what `stored` gives.
std::shared_ptr<const FileReader> CachedReader(std::shared_ptr<const FileReader> stored,
                                               uint64_t file_size, FileCache cache);

}  // namespace lakesift
