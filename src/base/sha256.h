#pragma once

#include <string>
#include <string_view>

namespace lakesift {

// The 32 bytes of the digest.
std::string Sha256(std::string_view text);
std::string HmacSha256(std::string_view key, std::string_view text);

}  // namespace lakesift
