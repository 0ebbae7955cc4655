#pragma once

#include <string_view>

namespace lakesift::fuzz {

// Gives any bytes to one of the parsers, and returns whether it took them. A crash, a hang, and an
// exception other than Error are faults.
using Target = bool (*)(std::string_view input);

// Ends the process, listing the names, if there is none of this name.
Target TargetNamed(std::string_view name);

}  // namespace lakesift::fuzz
