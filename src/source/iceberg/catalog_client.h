#pragma once

#include <map>

#include "column/text/json_tree.h"
#include "lakesift/storage.h"

namespace lakesift::iceberg {

using Properties = std::map<std::string, std::string>;

// A table of a REST catalog.
struct CatalogTable {
  std::string url;
  std::string name;  // Its namespaces and its own name, with dots between them.
  Properties options;
};

struct LoadedTable {
  JsonTree answer;  // Its member "metadata" is the table's.
  // Those of the catalog, the user and the table, each in place of the one before.
  Properties properties;
};

// Whether the user has said how to get at the files, so that the catalog need not.
bool HasOwnKeys(const StorageOptions& storage);

// Signs in, and asks for the table and the keys to its files. `storage` gives the time-outs and the
// certificates. Errors name the catalog, and hold no secret.
LoadedTable LoadTable(const CatalogTable& table, const StorageOptions& storage);

}  // namespace lakesift::iceberg
