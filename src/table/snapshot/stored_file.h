#pragma once

#include "table/snapshot/data_file.h"

// A data file as a split stores it. Reading checks all that later code relies on, and throws an
// invalid-argument Error.

namespace lakesift {

JsonTree ToJson(const Layout& layout);
Layout LayoutFromJson(const JsonTree& json);

// Its paths no longer depend on the working folder, since they have gone through `absolute`.
JsonTree ToJson(const DataFile& file,
                const std::function<std::string(const std::string&)>& absolute);
DataFile DataFileFromJson(const JsonTree& json, const Layout& layout);

}  // namespace lakesift
