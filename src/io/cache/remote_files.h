#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/cache/tiers.h"
#include "io/input_file.h"

namespace lakesift {

// How a cache spares requests for the remote file that `name` stands for in every process.

// The version that it had when it was last opened, which the server has still to confirm.
std::optional<FileVersion> LastSeenVersion(CacheTiers& cache, const std::string& name);
void NoteVersion(CacheTiers& cache, const std::string& name, const FileVersion& version);

// `file`, with its bytes taken from the cache's directory and added to it. Requires the one to have
// a shared name, and the other a directory.
std::shared_ptr<const InputFile> ThroughDirectory(std::shared_ptr<const InputFile> file,
                                                  std::shared_ptr<CacheTiers> cache);

}  // namespace lakesift
