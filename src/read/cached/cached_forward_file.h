#pragma once

#include <memory>

#include "read/cached/file_cache.h"
#include "read/forward/forward_file.h"

namespace lakesift {

// A file that is read forward, whose blocks come from a cache for as long as that has the columns
// that are asked for. From the first that it lacks on, the file is cut again, and only what is
// missing is converted. `cache` must tell apart all that changes the rows, which count from
// `first_row`.
std::shared_ptr<const ForwardFile> CachedForwardFile(std::shared_ptr<const ForwardFile> stored,
                                                     uint64_t first_row, FileCache cache);

}  // namespace lakesift
