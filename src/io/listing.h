#pragma once

#include <string>
#include <vector>

namespace lakesift {

// The files that a source names: a file itself; all files beneath a folder; or the matches of a
// pattern with *, ?, [...] and **. Folders and patterns give theirs in byte order of their paths,
// without names that start with "." or "_". Throws a not-found Error rather than give none.
std::vector<std::string> ListFiles(const std::string& source);

}  // namespace lakesift
