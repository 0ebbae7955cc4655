#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace lakesift {

// Decompresses one raw Snappy block, stopping soon after `wanted` bytes. Returns the size produced,
// or nothing if the input is damaged or does not fit. Neither side needs padding.
//
// This is our own because libsnappy cannot stop early, and because the version that Debian 12
// ships calls memmove for every element, which takes most of a scan's time.
std::optional<size_t> SnappyDecompress(std::span<const uint8_t> input, std::span<uint8_t> output,
                                       size_t wanted);

}  // namespace lakesift
