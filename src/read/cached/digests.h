#pragma once

#include <string_view>

#include "cache/key.h"
#include "format/forward.h"

namespace lakesift {

// What the entries of a file depend on, besides its bytes.

// What the start of a text shows.
DigestWriter ForSniffing(std::string_view path, const OpenOptions& options,
                         const Expected& expected);
// The footer and the columns of a file of segments. `format` is anything that tells those apart.
DigestWriter ForSegments(std::string_view format, const OpenOptions& options);
// The blocks of a text, up to byte `end`.
DigestWriter ForText(const TextLayout& layout, uint64_t end);

}  // namespace lakesift
