#pragma once

#include <string>
#include <string_view>
#include <vector>

// The local side of Storage's listings.

namespace lakesift {

// Where the first is, or npos.
size_t FindWildcard(std::string_view text);
bool HasWildcard(const std::string& text);
bool IsHidden(const std::string& name);
bool IsLocalFolder(const std::string& path);
// In any order, hidden ones too.
std::vector<std::string> LocalNamesIn(const std::string& folder);

// Anything missing but the matches of a pattern is an Error.
std::vector<std::string> ListLocalFiles(const std::string& source);
std::vector<std::string> ListLocalLevels(const std::string& folder, size_t depth);

}  // namespace lakesift
