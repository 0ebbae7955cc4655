#pragma once

#include "format/reader.h"

// Arrow IPC, as a file (Feather 2) or as a stream. Its segments are its record batches.

namespace lakesift::arrow {

extern const Format kFormat;

// A stream has no mark at its end, so it is told by its first bytes.
bool StartsAsArrow(std::string_view head);

}  // namespace lakesift::arrow
