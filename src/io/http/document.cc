#include "io/http/document.h"

#include "base/buffer.h"
#include "base/fail.h"
#include "base/text.h"

namespace lakesift::http {

Document Ask(Resource& resource, Inquiry inquiry) {
  Document document;
  const auto start = [&] {
    document.body.clear();
    return inquiry.headers;
  };
  const auto receive = [&](const Response&, std::span<const uint8_t> bytes) {
    if ((document.body += AsText(bytes)).size() >= inquiry.most_bytes)
      Fail(ErrorKind::kUnsupported, "its answer is larger than {}",
           FormatBytes(inquiry.most_bytes));
    return true;
  };
  const auto finish = [&](const Response& response) {
    document.response = response;
    return inquiry.check ? inquiry.check(document.body) : std::nullopt;
  };
  Call call{.start = start,
            .receive = receive,
            .finish = finish,
            .expected_refusals = std::move(inquiry.expected_refusals),
            .form = std::move(inquiry.form),
            .method = inquiry.method};
  Counters uncounted;
  Perform(resource, {&call, 1}, uncounted);
  return document;
}

}  // namespace lakesift::http
