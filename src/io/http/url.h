#pragma once

#include <string>
#include <string_view>

namespace lakesift::http {

// The parts of a URL, each as it is sent. It has no fragment.
struct Url {
  // `reference` may be relative to `base`. Throws an Error, which does not quote it, unless it is
  // an HTTP or HTTPS URL.
  static Url Parse(const std::string& reference, const Url* base = nullptr);

  std::string Origin() const { return scheme + "://" + host; }
  std::string ToString() const;
  // Escapes the value, and adds nothing if that is empty.
  void AddParameter(std::string_view name, std::string_view value);

  std::string scheme;
  std::string host;  // With its port, unless that is the usual one.
  std::string path;
  std::string query{};
  std::string user_info{};  // "user:password".
};

bool IsHttp(std::string_view source);

// Any URL without its user and password, even one whose password should have been escaped.
std::string WithoutUserInfo(std::string_view url);

// An HTTP URL without the parts that may be secret: those, its query and its fragment.
std::string Redacted(std::string_view url);

// Escapes all but letters, digits, "-._~" and the characters in `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept = "");

}  // namespace lakesift::http
