#pragma once

#include "io/http/client.h"
#include "lakesift/byte_range.h"

// What the head of a response says of a file.
namespace lakesift::http {

// An attempt that brings so much before it breaks off has not failed.
inline constexpr uint64_t kLeastProgress = uint64_t{16} << 10;

// What "Content-Range: bytes 10-19/100" says.
struct ContentRange {
  static std::optional<ContentRange> Of(const Response& response);

  ByteRange range;
  std::optional<uint64_t> file_size;  // A server need not know it.
};

std::optional<uint64_t> ContentLength(const Response& response);

// Some servers give a part with the status of a whole.
bool IsPart(const Response& response);

// What tells the file's version. It may be empty.
std::string TagOf(const Resource& resource, const Response& response);
// One ETag may come both weak and strong.
bool IsSameTag(std::string_view a, std::string_view b);

// Whether a later version of the file would surely have another tag. A date may not, and nor may an
// ETag that is weak or, as nginx's are, made from the date.
bool HasSettledTag(const Resource& resource, const Response& response);

[[noreturn]] void FailRange(const Response& response);

}  // namespace lakesift::http
