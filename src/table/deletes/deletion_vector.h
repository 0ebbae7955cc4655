#pragma once

#include "column/bitmap.h"
#include "io/input_file.h"

namespace lakesift {

// Both mark the deleted rows of a data file, and throw for a position of `rows` or more.

// `payload` is a magic number and a Roaring bitmap.
Bitmap ParseDeletionVector(std::span<const uint8_t> payload, uint64_t rows);
// A payload between its length and its checksum. The length of `place` may leave those two out.
Bitmap ReadDeletionVector(const InputFile& file, ByteRange place, uint64_t rows,
                          Counters& counters);

}  // namespace lakesift
