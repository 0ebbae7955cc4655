#pragma once

#include "base/buffer.h"
#include "codec/codec.h"

namespace lakesift {

// Decompresses all of `input` where nothing says how large the result is. Requires snappy, zstd,
// deflate, bzip2 or xz. Throws an Error for damage, and for a result of more than `most` bytes.
Buffer DecompressUnsized(Codec codec, std::span<const uint8_t> input, size_t most);

}  // namespace lakesift
