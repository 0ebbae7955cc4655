#pragma once

#include <map>
#include <string>

#include "cli/console.h"
#include "lakesift/open_options.h"

namespace lakesift::cli {

// The values of --param. Each is text, which takes the type of what it is compared with; or, as
// @FILE, a list: the only column of a table, or else the lines of the file. "@@" stands for "@".
Params ReadParams(const std::map<std::string, std::string>& written, const StorageOptions& storage,
                  Console& console);

}  // namespace lakesift::cli
