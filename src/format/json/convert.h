#pragma once

#include "format/forward.h"

namespace lakesift::json {

// As ForwardFormat::convert.
std::vector<Column> Convert(const TextLayout& layout, const TextBlock& block,
                            const ConvertRequest& request, std::vector<Fault>& faults);

}  // namespace lakesift::json
