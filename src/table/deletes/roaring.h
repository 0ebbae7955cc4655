#pragma once

#include "base/byte_reader.h"
#include "column/bitmap.h"

namespace lakesift {

// Reads a 32-bit Roaring bitmap in its portable form, and sets bit `base + value` of `bits` for
// each value, growing it as needed. Throws for damage, for a bit that lies before the end of
// `bits`, and for one of `limit` or more.
void AppendRoaring(ByteReader& in, uint64_t base, uint64_t limit, Bitmap& bits);

}  // namespace lakesift
