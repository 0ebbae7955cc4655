#pragma once

#include "format/forward.h"

namespace lakesift::csv {

extern const ForwardFormat kFormat;

}  // namespace lakesift::csv
