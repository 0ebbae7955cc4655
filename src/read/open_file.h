#pragma once

#include <variant>

#include "format/reader.h"
#include "io/input_file.h"
#include "io/pipe.h"
#include "read/avro_input.h"
#include "read/sniff.h"

namespace lakesift {

// Throws if `name` is neither empty nor that of a format.
void CheckFormatName(std::string_view name);

using FileMetadata = std::variant<std::shared_ptr<const FileReader>, SniffedText, AvroStart>;

// Tells a file's format, from `options`, its content or its `path`, and reads its metadata.
FileMetadata ReadMetadata(const std::shared_ptr<const InputFile>& file, std::string_view path,
                          const OpenOptions& options, const Expected& expected, Counters& counters);

// The same for a pipe. One that needs random access is spooled.
FileMetadata ReadMetadata(Pipe& pipe, std::string_view path, const OpenOptions& options,
                          const Expected& expected, Counters& counters);

}  // namespace lakesift
