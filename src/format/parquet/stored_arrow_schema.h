#pragma once

#include <string_view>
#include <vector>

#include "lakesift/types.h"

namespace lakesift::parquet {

// Restores what Parquet's types cannot say (time zones, durations, dictionaries, large and view
// layouts, field metadata) from the Arrow schema that Arrow's writers keep in the footer, as a
// base64 IPC message. It never changes what a stored value means, and whatever in it is damaged
// or does not fit `fields` is ignored.
void ApplyStoredArrowSchema(std::string_view base64, std::vector<Field>& fields);

}  // namespace lakesift::parquet
