#pragma once

#include <span>

#include "format/reader.h"

namespace lakesift {

// The formats that are read in segments. The first explains a file that no format knows.
std::span<const Format* const> SegmentedFormats();

}  // namespace lakesift
