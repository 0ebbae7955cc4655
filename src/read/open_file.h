#pragma once

#include <memory>
#include <string_view>

#include "format/reader.h"
#include "io/input_file.h"

namespace lakesift {

// Throws if `name` is neither empty nor that of a format.
void CheckFormatName(std::string_view name);

// Tells a file's format, from `options`, its content or its `path`, and reads its metadata.
std::shared_ptr<const FileReader> OpenReader(const InputFile& file, std::string_view path,
                                             const OpenOptions& options, Counters& counters);

}  // namespace lakesift
