#pragma once

#include <string>
#include <vector>

// Folders and patterns give their entries in byte order of their paths, without names that start
// with "." or "_".

namespace lakesift {

// Whether a source is a pattern with *, ?, [...] or **, and not the name of something that exists.
bool IsPattern(const std::string& source);
bool IsFolder(const std::string& source);

// The files that a source names: a file itself, all files beneath a folder, or the matches of a
// pattern. A folder or a pattern may give none; anything else that is missing is an Error.
std::vector<std::string> ListFiles(const std::string& source);

// What a folder holds down to `depth` levels of folders. Those of the last level are not looked
// into; they are among the entries, with a "/" at the end.
std::vector<std::string> ListLevels(const std::string& folder, size_t depth);

}  // namespace lakesift
