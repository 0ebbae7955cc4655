#pragma once

#include <span>

#include "column/scalar.h"
#include "format/parquet/schema.h"

namespace lakesift::parquet {

// Whether a value of the leaf's type has stored bytes that can be known, and so a hash.
bool CanProbeBloomFilter(const Leaf& leaf);

// Marks the values that a chunk's bloom filter does not rule out; all of them, if the filter is of
// an unknown kind or damaged. `place` starts at the filter, and may run on past its end. For a few
// values only their blocks are fetched.
Resumable<Bitmap> ProbeBloomFilter(ByteRange place, const Leaf& leaf,
                                   std::span<const Scalar> values, uint64_t round_trip_bytes);

}  // namespace lakesift::parquet
