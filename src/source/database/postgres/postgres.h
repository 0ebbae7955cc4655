#pragma once

#include "source/database/postgres/url.h"
#include "source/database/relation.h"

namespace lakesift::database::postgres {

// Connects, and looks the subject up without running it.
RelationPtr Open(const Url& url, const Subject& subject);

}  // namespace lakesift::database::postgres
