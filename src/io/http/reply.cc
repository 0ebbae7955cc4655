#include "io/http/reply.h"

#include <charconv>

#include "base/fail.h"
#include "io/input_file.h"

namespace lakesift::http {
namespace {

// Takes `lead` and a number from the front of `text`.
std::optional<uint64_t> TakeNumber(std::string_view& text, std::string_view lead) {
  if (!text.starts_with(lead)) return std::nullopt;
  uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(text.data() + lead.size(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

}  // namespace

std::optional<ContentRange> ContentRange::Of(const Response& response) {
  std::string_view text = response.Header("content-range");
  const std::optional<uint64_t> first = TakeNumber(text, "bytes ");
  const std::optional<uint64_t> last = TakeNumber(text, "-");
  const std::optional<uint64_t> size = TakeNumber(text, "/");
  if (!first || !last || (!size && text != "/*") || *first > *last ||
      *last >= size.value_or(UINT64_MAX))
    return std::nullopt;
  return ContentRange{{*first, *last - *first + 1}, size};
}

std::optional<uint64_t> ContentLength(const Response& response) {
  std::string_view text = response.Header("content-length");
  return TakeNumber(text, "");
}

bool IsPart(const Response& response) {
  return response.status != 200 || !response.Header("content-range").empty();
}

std::string TagOf(const Resource& resource, const Response& response) {
  for (const char* header : {resource.version_header(), "etag", "last-modified"}) {
    if (const std::string_view tag = response.Header(header); !tag.empty()) return std::string(tag);
  }
  return "";
}

bool IsSameTag(std::string_view a, std::string_view b) {
  const auto strong = [](std::string_view tag) {
    return tag.substr(tag.starts_with("W/") ? 2 : 0);
  };
  return strong(a) == strong(b);
}

bool HasSettledTag(const Resource& resource, const Response& response) {
  const int64_t modified = ParseDate(response.Header("last-modified")).value_or(-1);
  const std::string tag = TagOf(resource, response);
  if (tag != response.Header("last-modified") && !tag.starts_with("W/") &&
      tag.find(fmt::format("{:x}", modified)) == std::string::npos)
    return true;
  return modified >= 0 &&
         ParseDate(response.Header("date")).value_or(-1) - modified > kSettlingTime.count();
}

void FailRange(const Response& response) {
  Fail(ErrorKind::kIo, "the server answered with the wrong bytes (HTTP {}, Content-Range '{}')",
       response.status, response.Header("content-range"));
}

}  // namespace lakesift::http
