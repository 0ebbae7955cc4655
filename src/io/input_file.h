#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/buffer.h"
#include "io/descriptor.h"
#include "lakesift/byte_range.h"

namespace lakesift {

// Tells one state of a file from any other.
struct FileVersion {
  uint64_t size = 0;
  std::string tag;

  bool operator==(const FileVersion&) const = default;
};

// One version of a file, open for reading from any thread. Errors leave the path to the caller.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual const FileVersion& version() const = 0;

  // Ranges with no more than this between them are cheaper to read as one.
  virtual uint64_t cheap_gap() const = 0;

  // Fills `out` with bytes that must lie in the file. Throws if it has changed since it was opened.
  virtual void ReadInto(uint64_t offset, std::span<uint8_t> out) const = 0;

  Bytes Read(ByteRange range) const {
    Buffer buffer(range.length);
    ReadInto(range.offset, {buffer.data(), buffer.size()});
    return buffer;
  }
};

std::unique_ptr<InputFile> OpenLocalFile(const std::string& path);
std::unique_ptr<InputFile> AdoptLocalFile(Descriptor descriptor);
// Without opening it.
uint64_t LocalFileSize(const std::string& path);

// Throws the Error that the system's `error_number` stands for.
[[noreturn]] void FailSystem(std::string_view action, int error_number);

}  // namespace lakesift
