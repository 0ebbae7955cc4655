#include "source/database/postgres/url.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/fail.h"
#include "base/text.h"
#include "io/http/url.h"

namespace lakesift::database::postgres {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Without these, a host that has gone silent is waited for without end. The URL's own come later,
// and win.
std::string Defaults() {
  const bool has_timeout = getenv("PGCONNECT_TIMEOUT") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  return std::string(has_timeout ? "" : "connect_timeout=10&") +
         "keepalives_idle=30&keepalives_interval=10&keepalives_count=3&"
         "fallback_application_name=lakesift";
}

[[noreturn]] void FailAmbiguous() {
  Fail(ErrorKind::kInvalidArgument,
       "the PostgreSQL URL is ambiguous; in a name or a password, write @ as %40, / as %2F and & "
       "as %26");
}

}  // namespace

bool IsUrl(std::string_view source) {
  return source.starts_with("postgresql://") || source.starts_with("postgres://");
}

Url Url::Parse(std::string_view text) {
  const size_t start = text.find("://") + 3;
  std::string base(text.substr(0, start));
  std::string_view rest = text.substr(start);
  std::string secret;
  const auto add_secret = [&](std::string_view name, std::string_view value) {
    secret += fmt::format("&{}={}", name, http::PercentEncoded(PercentDecoded(value)));
  };
  if (const size_t at = rest.find_first_of("@/"); at != kNowhere && rest[at] == '@') {
    const size_t colon = std::min(rest.find(':'), at);
    if (rest.substr(0, colon).find('?') != kNowhere) FailAmbiguous();
    if (colon < at) add_secret("password", rest.substr(colon + 1, at - colon - 1));
    base += std::string(rest.substr(0, colon)) + "@";
    rest.remove_prefix(at + 1);
  }
  const std::string_view place = rest.substr(0, rest.find('?'));
  if (place.find('@') != kNowhere) FailAmbiguous();
  base += place;

  std::string kept;
  for (rest.remove_prefix(place.size()); rest.size() > 1;) {
    const std::string_view setting = rest.substr(1, rest.find('&', 1) - 1);
    rest.remove_prefix(setting.size() + 1);
    const size_t equals = setting.find('=');
    if (equals == kNowhere || setting.find('@') < equals) FailAmbiguous();
    const std::string name = AsciiLowered(PercentDecoded(setting.substr(0, equals)));
    if (name.ends_with("password") || name.ends_with("_secret") || name.starts_with("scram_")) {
      add_secret(setting.substr(0, equals), setting.substr(equals + 1));
    } else {
      kept += "&" + std::string(setting);
    }
  }
  // libpq takes an @ for the end of a user's name unless a slash comes before it.
  const char* slash = place.find('/') == kNowhere ? "/" : "";
  return {kept.empty() ? base : base + "?" + kept.substr(1),
          base + slash + "?" + Defaults() + kept + secret, secret};
}

}  // namespace lakesift::database::postgres
