#pragma once

#include <string_view>

#include "base/bits.h"

namespace lakesift {

// The first eight of some padded bytes, as a number that sorts as they do.
inline uint64_t LeadOf(std::string_view bytes) {
  return __builtin_bswap64(Load<uint64_t>(bytes.data()) & LowBits(8 * bytes.size()));
}

}  // namespace lakesift
