#include "io/s3/signature.h"

#include <fmt/chrono.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/sha256.h"

namespace lakesift::s3 {
namespace {

std::string Hex(std::string_view bytes) {
  std::string hex;
  for (const uint8_t byte : AsBytes(bytes)) hex += fmt::format("{:02x}", byte);
  return hex;
}

std::string Hmac(std::string_view key, std::string_view text) {
  uint8_t digest[SHA256_DIGEST_LENGTH];
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), AsBytes(text).data(),
           text.size(), digest, nullptr) == nullptr)
    Fail(ErrorKind::kIo, "OpenSSL has no HMAC-SHA-256");
  return std::string(AsText(digest));
}

}  // namespace

Metadata Sign(const http::Url& url, const Credentials& credentials, std::string_view region,
              std::chrono::system_clock::time_point now, std::string_view method,
              std::string_view body_sha256) {
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  const std::string day = time.substr(0, 8);
  const std::string body = Hex(body_sha256);
  // In the order of their names.
  Metadata headers = {{"host", url.host}, {"x-amz-content-sha256", body}, {"x-amz-date", time}};
  if (!credentials.session_token.empty())
    headers.emplace_back("x-amz-security-token", credentials.session_token);
  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }

  const std::string request =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", method, url.path, url.query, lines, names, body);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const std::string key = Hmac(
      Hmac(Hmac(Hmac("AWS4" + credentials.secret_access_key, day), region), "s3"), "aws4_request");
  const std::string signature = Hex(
      Hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, Hex(Sha256(request)))));
  headers.emplace_back(
      "Authorization",
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                  credentials.access_key_id, scope, names, signature));
  return headers;
}

}  // namespace lakesift::s3
