#pragma once

#include "io/storage.h"
#include "source/iceberg/catalog_client.h"

// Reaching a table's files with what its catalog has said. What the user has set comes first.

namespace lakesift::iceberg {

// Fills in `storage` from the `properties` of a table that was just loaded. Returns whether it took
// keys from them; the catalog is then asked for new ones when those expire or are refused.
bool ApplyProperties(const Properties& properties, const CatalogTable& table, Cloud cloud,
                     StorageOptions& storage);

// Has `storage` ask the catalog for keys when it first needs them. This contacts nothing.
void AskForKeysLater(const CatalogTable& table, StorageOptions& storage);

}  // namespace lakesift::iceberg
