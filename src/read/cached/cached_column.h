#pragma once

#include <memory>

#include "read/cached/cached_segment.h"

namespace lakesift {

// Reads the rows that the cache has from there, and the others from the file. Of those it adds what
// the cache admits. The result must not outlive `segment`.
std::unique_ptr<ColumnReader> OpenCachedColumn(CachedSegment& segment, const FieldPath& path);

}  // namespace lakesift
