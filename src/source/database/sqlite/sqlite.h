#pragma once

#include "source/database/relation.h"

namespace lakesift::database::sqlite {

// Looks the subject up without running it. Requires an absolute path.
RelationPtr Open(const std::string& path, const Subject& subject);

}  // namespace lakesift::database::sqlite
