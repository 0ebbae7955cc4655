#pragma once

#include "format/forward.h"

namespace lakesift::json {

extern const ForwardFormat kFormat;

}  // namespace lakesift::json
