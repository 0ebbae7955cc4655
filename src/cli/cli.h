#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lakesift/batch.h"

namespace lakesift::cli {

// How Parquet and ORC are laid out. What is empty is left to the writer.
struct BinaryStyle {
  std::string compression;
  std::string layout;
  std::vector<std::string> bloom;
};

// Writes batches as "parquet", "orc" or "arrow" to the file at `path`; or, if that is empty, as an
// Arrow stream to standard output. `name` is what the user calls that file. It reports a failure by
// throwing an Error.
using BinaryWriter =
    std::function<void(const BatchStream& batches, const std::string& format,
                       const std::string& path, const std::string& name, const BinaryStyle& style)>;

// Runs the command line, given without the program's name, and returns the exit status.
// `write_binary` may be null.
int Main(const std::vector<std::string>& words, const BinaryWriter& write_binary);

}  // namespace lakesift::cli
