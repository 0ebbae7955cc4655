#pragma once

#include <string>
#include <vector>

#include "base/int256.h"
#include "lakesift/open_options.h"

// What all table formats need to choose among their versions.

namespace lakesift {

// How many of snapshot, tag and as_of are given.
int CountChoices(const VersionOptions& options);
// Throws if that is more than one.
void CheckOneChoice(const VersionOptions& options);
// The end of a message about a name that is not among these.
std::string Choices(const std::vector<std::string>& names);

// Since 1970. It stops at the ends of the type.
int64_t MillisOf(Timestamp time);
// Such as "2025-03-01 12:00:00.250Z".
std::string TimeText(int64_t millis);

}  // namespace lakesift
