#pragma once

#include "base/buffer.h"
#include "io/storage.h"

// The files that a table format's metadata names.

namespace lakesift {

inline constexpr uint64_t kMostDocumentBytes = uint64_t{256} << 20;

// Throws for a file of more than `most` bytes. Errors leave the path to the caller.
Bytes ReadWhole(Storage& storage, const std::string& path, uint64_t most = kMostDocumentBytes);

// For `sources` that are not the table that the options need. One that is missing says so instead.
[[noreturn]] void FailNotATable(Storage& storage, std::span<const std::string> sources,
                                std::string_view why);

// A recorded path as Storage spells it: without "file:", and with one name for S3. Nothing in it is
// taken for an escape.
std::string NormalPath(std::string_view recorded);
// Throws unless a table at `root` may name the file at `path`, which is normal. A table elsewhere
// must not be able to make us read this machine's files, or call a server.
void CheckReachable(const std::string& path, const std::string& root, bool has_own_file_system);

}  // namespace lakesift
