#include "io/cloud/token_service.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace lakesift {

TokenService::TokenService(const StorageOptions& options, std::string where_to_sign_in)
    : settings_(http::SettingsFrom(options)),
      headers_(options.headers),
      has_signed_urls_(!options.url_query.empty()),
      where_to_sign_in_(std::move(where_to_sign_in)),
      credentials_(options) {}

Metadata TokenService::Authorise(const http::Url& /*url*/, const Metadata& /*headers*/) {
  Metadata headers = headers_;
  const Credentials credentials = credentials_.Get();
  if (!credentials.access_key_id.empty())
    Fail(ErrorKind::kInvalidArgument, "the credentials callback gave keys of AWS, and not a token");
  if (!credentials.session_token.empty())
    headers.emplace_back("Authorization", "Bearer " + credentials.session_token);
  return headers;
}

std::string TokenService::Explain(const http::Response& refusal) const {
  const std::string code = CodeOf(refusal);
  const std::string named = code.empty() ? "" : " (" + code + ")";
  const bool is_anonymous = credentials_.is_anonymous() && !has_signed_urls_;
  // Services answer a stranger as if what is private were not there.
  const std::string signing_in =
      is_anonymous ? "no credentials were used: " + where_to_sign_in_ : "";
  if (refusal.status == 404) {
    return fmt::format("not found{}; check the path, and end a folder's name with /{}{}", named,
                       is_anonymous ? "; if it is private, " : "", signing_in);
  }
  const bool is_denied = refusal.status == 401 || refusal.status == 403 || refusal.status == 409;
  if (!is_denied) return "the request was refused" + named;
  return fmt::format(
      "access is denied{}; {}", named,
      is_anonymous ? signing_in : "check that the credentials are current, and may read and list");
}

bool KeepOwnToken(StorageOptions& options) {
  if (!options.credentials.access_key_id.empty()) options.credentials = {};
  const auto is_authorisation = [](const auto& header) {
    return EqualsIgnoringCase(header.first, "authorization");
  };
  return options.anonymous || options.refresh_credentials ||
         !options.credentials.session_token.empty() ||
         std::ranges::any_of(options.headers, is_authorisation);
}

}  // namespace lakesift
