#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace lakesift {

// The way into a Variant: keys of objects, and positions in arrays, from 1 or back from -1.
using VariantStep = std::variant<std::string, int64_t>;
using VariantPath = std::vector<VariantStep>;

}  // namespace lakesift
