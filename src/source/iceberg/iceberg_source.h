#pragma once

#include "io/storage.h"
#include "table/table_source.h"

namespace lakesift::iceberg {

inline constexpr std::string_view kName = "iceberg";

// The table that `names`, which must be one, names in the catalog of `options`.
TableSourcePtr OpenInCatalog(const std::vector<std::string>& names, OpenOptions options);

// These two are as in TableKind (source/sources.cc).
TableSourcePtr TryOpen(const std::shared_ptr<Storage>& storage,
                       const std::vector<std::string>& sources, const OpenOptions& options);
TableSourcePtr Restore(const StoredPart& part, const OpenOptions& options);

}  // namespace lakesift::iceberg
