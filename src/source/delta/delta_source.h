#pragma once

#include "io/storage.h"
#include "table/table_source.h"

namespace lakesift::delta {

inline constexpr std::string_view kName = "delta";

// These two are as in TableKind (source/sources.cc).
TableSourcePtr TryOpen(const std::shared_ptr<Storage>& storage,
                       const std::vector<std::string>& sources, const OpenOptions& options);
TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options);

}  // namespace lakesift::delta
