#pragma once

#include <optional>
#include <string_view>

#include "lakesift/open_options.h"

// The commonest dates and times that are not ISO 8601, as ReadMoment reads them. Each returns false
// for anything else, which is then left to the general rules.
namespace lakesift::csv {

// Such as 3/1/2025, 01.03.2025, 2025/03/01, 1-Mar-25 and Mar 1, 2025; as days since 1970.
bool QuickWrittenDate(std::string_view text, std::optional<DateOrder> order, int32_t& days);

// Such a date, and then such as 9:05, 21:05:30.5 or 9:05:30 PM; as microseconds since 1970.
bool QuickWrittenTimestamp(std::string_view text, std::optional<DateOrder> order, int64_t& micros);

}  // namespace lakesift::csv
