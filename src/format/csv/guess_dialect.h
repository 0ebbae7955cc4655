#pragma once

#include "format/forward.h"

namespace lakesift::csv {

// Sets the delimiter, quote, escape and trim options that are not set, from the first lines of
// `text`. Requires the newline option. Throws an Error for options that contradict each other.
void GuessDialect(const Bytes& text, bool is_whole, TextOptions& options);

}  // namespace lakesift::csv
