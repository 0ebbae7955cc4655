#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace lakesift {

// Decompresses one raw LZO1X block. Returns the size produced, or nothing if the input is damaged
// or does not fit. Neither side needs padding.
//
// This is our own because liblzo2 is under the GPL.
std::optional<size_t> LzoDecompress(std::span<const uint8_t> input, std::span<uint8_t> output);

}  // namespace lakesift
