#pragma once

#include "format/reader.h"
#include "io/input_file.h"
#include "io/pipe.h"
#include "read/cached/file_cache.h"
#include "read/forward/forward_file.h"

namespace lakesift {

// As OpenOptions::format spells them.
std::vector<std::string> FileFormatNames();

// A file whose metadata has been read. It holds no descriptor.
struct FileMetadata {
  Connect connect{};
  // One of these is set.
  std::shared_ptr<const FileReader> reader{};
  std::shared_ptr<const ForwardFile> forward{};
};

// Tells a file's format, from `options`, its content or its `path`, and reads its metadata. With
// `cut`, a file that is read forward is only that piece. With `cache`, all that is read of it
// comes from there if it can.
FileMetadata ReadMetadata(const std::shared_ptr<const InputFile>& file, Connect connect,
                          std::string_view path, const OpenOptions& options,
                          const Expected& expected, Counters& counters, const FileCut* cut,
                          const FileCache& cache = {});
// The same for a pipe. One that needs random access is spooled.
FileMetadata ReadMetadata(const std::shared_ptr<Pipe>& pipe, std::string_view path,
                          const OpenOptions& options, const Expected& expected, Counters& counters);

}  // namespace lakesift
