#pragma once

#include <string_view>

namespace lakesift::fuzz {

// The first 16 bytes replace the ledger of a cache's directory. The rest gives an entry its size,
// and flips its bits. Returns whether the entry was still read, which only an unchanged one may be.
bool DamageCacheDirectory(std::string_view input);

}  // namespace lakesift::fuzz
