#pragma once

#include <curl/curl.h>

#include <memory>
#include <optional>

#include "io/http/transport.h"

namespace lakesift::http {

using Long = long;  // NOLINT(google-runtime-int): libcurl's type for numbers.

// An exchange that is under way. Of two for one exchange, the first to hear from the server answers
// it. Only the thread that drives the connections touches it.
class Transfer {
 public:
  Transfer(Exchange& exchange, const Settings& settings);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* easy() const { return easy_.get(); }
  bool is_done() const { return is_done_; }
  bool answers() const { return answered_.has_value(); }
  // Whether a read has been silent for far longer than is usual.
  bool is_straggling(Clock::time_point now) const;
  // By the receiver.
  const std::exception_ptr& thrown() const { return thrown_; }

  // These note in the response why it broke off, if it did.
  void Finish(CURLcode code);
  void FinishIfStalled(Clock::time_point now);
  void GiveUp() { BreakOff("the server was too slow", true); }

 private:
  template <typename T>
  void Set(CURLoption option, T value);
  void AddHeader(const std::string& line);

  // No exception may pass through libcurl.
  template <bool (Transfer::*Handle)(std::string_view)>
  static size_t Callback(char* data, size_t /*one*/, size_t size, void* pointer);

  void BreakOff(std::string why, bool may_pass);
  bool OnHeader(std::string_view line);
  bool OnBody(std::string_view bytes);

  Exchange& exchange_;
  const Settings& settings_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  char error_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::optional<Clock::time_point> connected_;
  std::optional<Clock::time_point> answered_;
  std::optional<Clock::time_point> last_heard_;  // From when it is connected.
  curl_off_t sent_ = 0;
  bool has_enough_ = false;
  bool is_done_ = false;
  std::exception_ptr thrown_;
};

}  // namespace lakesift::http
