#include "io/http/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/fail.h"
#include "base/text.h"

namespace lakesift::http {

Url Url::Parse(const std::string& reference, const Url* base) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parser(curl_url(), curl_url_cleanup);
  if (!parser) throw std::bad_alloc();
  const auto set = [&](const std::string& text) {
    // People paste URLs with spaces and letters beyond ASCII, as browsers show them.
    const std::string escaped = PercentEncoded(text, "%!#$&'()*+,/:;=?@[]");
    if (const CURLUcode code =
            curl_url_set(parser.get(), CURLUPART_URL, escaped.c_str(), CURLU_PATH_AS_IS)) {
      Fail(ErrorKind::kInvalidArgument, "the URL is not valid: {}", curl_url_strerror(code));
    }
  };
  const auto get = [&](CURLUPart part) {
    char* text = nullptr;
    curl_url_get(parser.get(), part, &text, CURLU_NO_DEFAULT_PORT);
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return std::string(text != nullptr ? text : "");
  };
  if (base != nullptr) set(base->ToString());
  set(reference);
  Url url{get(CURLUPART_SCHEME), get(CURLUPART_HOST), get(CURLUPART_PATH), get(CURLUPART_QUERY),
          get(CURLUPART_USER)};
  if (!IsHttp(url.Origin()))
    Fail(ErrorKind::kInvalidArgument, "the URL is neither http:// nor https://");
  if (const std::string port = get(CURLUPART_PORT); !port.empty()) url.host += ":" + port;
  if (const std::string password = get(CURLUPART_PASSWORD); !password.empty())
    url.user_info += ":" + password;
  return url;
}

std::string Url::ToString() const {
  return fmt::format("{}://{}{}{}{}{}{}", scheme, user_info, user_info.empty() ? "" : "@", host,
                     path, query.empty() ? "" : "?", query);
}

void Url::AddParameter(std::string_view name, std::string_view value) {
  if (!value.empty())
    query += fmt::format("{}{}={}", query.empty() ? "" : "&", name, PercentEncoded(value));
}

bool IsHttp(std::string_view source) {
  return EqualsIgnoringCase(source.substr(0, 7), "http://") ||
         EqualsIgnoringCase(source.substr(0, 8), "https://");
}

std::string WithoutUserInfo(std::string_view url) {
  const size_t scheme_end = url.find("://");
  const size_t start = scheme_end == std::string_view::npos ? 0 : scheme_end + 3;
  const std::string_view authority = url.substr(start, url.find_first_of("/?#", start) - start);
  const size_t colon = authority.find_last_of(":]@");
  const std::string_view port = colon != std::string_view::npos && authority[colon] == ':'
                                    ? authority.substr(colon + 1)
                                    : "0";
  // What cannot be a port is the start of a password that holds one of those three.
  const bool is_cut = port.empty() || !std::all_of(port.begin(), port.end(), IsDigit);
  const size_t at = (is_cut ? url.substr(start) : authority).rfind('@');
  return std::string(url).erase(start, at == std::string_view::npos ? 0 : at + 1);
}

std::string Redacted(std::string_view url) {
  const std::string shown = WithoutUserInfo(url);
  return shown.substr(0, shown.find_first_of("?#"));
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain =
        static_cast<uint8_t>(c) < 0x80 && (IsNameCharacter(c) || c == '-' || c == '.' || c == '~' ||
                                           kept.find(c) != std::string_view::npos);
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return encoded;
}

}  // namespace lakesift::http
