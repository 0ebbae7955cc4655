#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace lakesift {

enum class ErrorKind : uint8_t {
  kInvalidArgument,  // A bad option, a syntax error or an unknown column.
  kTypeMismatch,     // A filter or cast that does not fit a column's type.
  kOutOfRange,       // A row number or row id that the table does not have.
  kNotFound,         // A missing file, or a pattern that matches nothing.
  kIo,               // A failed read or write, or a file that changed under a scan.
  kBadData,          // Bytes that break their format, or files that disagree.
  kUnsupported,      // Valid input that lakesift cannot read, such as an encrypted file.
  kOutOfMemory,      // Work that cannot fit the memory limit.
  kCancelled,        // The caller stopped the work.
};

// The only exception that lakesift throws. Its message names the cause and the place.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

  // The same error, its message led by `place`.
  Error In(std::string_view place) const { return {kind_, std::string(place) + ": " + what()}; }

 private:
  ErrorKind kind_;
};

}  // namespace lakesift
