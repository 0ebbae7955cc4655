#include "io/s3/signature.h"

#include <fmt/chrono.h>

#include <map>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/sha256.h"
#include "base/text.h"

namespace lakesift::s3 {
namespace {

std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const uint8_t byte : AsBytes(bytes)) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace

Metadata Sign(const http::Url& url, const Metadata& more, const Credentials& credentials,
              std::string_view region, std::chrono::system_clock::time_point now,
              std::string_view method, std::string_view body_sha256) {
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  const std::string day = time.substr(0, 8);
  const std::string body = Hex(body_sha256);
  std::map<std::string, std::string> sorted;
  for (const auto& [name, value] : more) {
    std::string& line = sorted[AsciiLowered(name)];
    for (const char c : Trim(value)) {
      if (c != ' ' || !line.ends_with(' ')) line += c;
    }
  }
  sorted["host"] = url.host;
  sorted["x-amz-content-sha256"] = body;
  sorted["x-amz-date"] = time;
  if (!credentials.session_token.empty())
    sorted["x-amz-security-token"] = credentials.session_token;
  Metadata headers(sorted.begin(), sorted.end());
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }

  const std::string request =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", method, url.path, url.query, lines, names, body);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const std::string key = HmacSha256(
      HmacSha256(HmacSha256(HmacSha256("AWS4" + credentials.secret_access_key, day), region), "s3"),
      "aws4_request");
  const std::string signature = Hex(HmacSha256(
      key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, Hex(Sha256(request)))));
  headers.emplace_back(
      "Authorization",
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credentials.access_key_id, scope, names, signature));
  return headers;
}

}  // namespace lakesift::s3
