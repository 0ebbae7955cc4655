#include "base/sha256.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/runtime/fork_lock.h"

namespace lakesift {

std::string Sha256(std::string_view text) {
  uint8_t digest[SHA256_DIGEST_LENGTH];
  const auto no_fork = HoldOffFork();
  if (SHA256(AsBytes(text).data(), text.size(), digest) == nullptr)
    Fail(ErrorKind::kIo, "OpenSSL has no SHA-256");
  return std::string(AsText(digest));
}

std::string HmacSha256(std::string_view key, std::string_view text) {
  uint8_t digest[SHA256_DIGEST_LENGTH];
  const auto no_fork = HoldOffFork();
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), AsBytes(text).data(),
           text.size(), digest, nullptr) == nullptr)
    Fail(ErrorKind::kIo, "OpenSSL has no HMAC-SHA-256");
  return std::string(AsText(digest));
}

}  // namespace lakesift
