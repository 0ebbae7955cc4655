#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace lakesift::zstd {

// Decompresses one frame, or only its first `wanted` bytes if it has no checksum. Returns the size
// produced. Returns nothing for input that is damaged or does not fit, and for what it leaves to
// libzstd: several frames, and one that needs a dictionary. Neither side needs padding.
//
// This is our own because libzstd stops only between blocks of 128 KiB, and branches on every
// length and offset, which the short matches of column data make unpredictable.
std::optional<size_t> DecompressFrame(std::span<const uint8_t> input, std::span<uint8_t> output,
                                      size_t wanted);

}  // namespace lakesift::zstd
