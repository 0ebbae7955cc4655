#pragma once

#include "format/forward.h"

namespace lakesift::json {

// As ForwardFormat::cut. Records that are not lines are found by their brackets, so one that leaves
// a bracket or a string open takes in the rest of the file.
TextBlock Cut(const TextLayout& layout, const Bytes& text, Ahead ahead);

}  // namespace lakesift::json
