#pragma once

#include "source/database/relation.h"

namespace lakesift::database {

// Adds a conjunct to `select`, if the database can find it true, false and null exactly where
// lakesift does. Otherwise `select` stays as it was.
bool AddCondition(const Relation& relation, const SourceConjunct& conjunct, Select& select);

// The same for all of an order.
bool AddOrder(const Relation& relation, std::span<const SourceKey> keys, Select& select);

}  // namespace lakesift::database
