#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "io/http/link.h"
#include "lakesift/types.h"

namespace lakesift::http {

struct Response {
  bool is_success() const { return status >= 200 && status < 300; }
  // Empty if there is none. `name` is in lower case.
  std::string_view Header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? std::string_view() : found->second;
  }

  int status = 0;
  std::map<std::string, std::string> headers{};
  std::string error_body{};  // The start of the body, unless that was a success's.
  uint64_t body_bytes = 0;   // Received so far.
  // Why the exchange broke off, if it did, and whether trying again could help.
  std::string failure{};
  bool failure_may_pass = false;
};

// Takes the next bytes of a successful response, and returns whether it wants more. It runs on
// the thread that drives its connection.
using Receiver = std::function<bool(const Response& response, std::span<const uint8_t> bytes)>;

// One request, tried once. Redirects are not followed.
struct Exchange {
  std::string url;
  Metadata headers;
  const Receiver& receive;
  std::string_view body{};       // With one it is a POST, and else a GET.
  const char* method = nullptr;  // In place of that.
  // Whether it only reads a file. It is then timed, and may be sent twice if it straggles.
  bool is_read = false;
  uint64_t expected_bytes = 0;  // Of the answer, if that is known.
  Response response{};
};

struct Settings {
  std::string ca_bundle;  // Empty for libcurl's own.
  std::chrono::milliseconds connect_timeout;
  std::chrono::milliseconds stall_timeout;
  int retries;
  std::shared_ptr<Link> link = std::make_shared<Link>();
};

// Runs the exchanges side by side, and with those of other threads, over connections that the whole
// process shares. They start after `pause`. Throws only if the wait is cancelled, or a receiver
// throws.
void Send(std::span<Exchange> exchanges, const Settings& settings, std::chrono::milliseconds pause);

// In the whole process, with those that wait for a connection.
size_t RequestsUnderWay();

// Of a date as HTTP writes it: the seconds since 1970.
std::optional<int64_t> ParseDate(std::string_view text);

// The file of trusted certificates that the environment names, or else the system's.
std::string FindCaBundle();

}  // namespace lakesift::http
