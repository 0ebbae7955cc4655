#include "io/http/transfer.h"

#include <fcntl.h>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/text.h"

namespace lakesift::http {
namespace {

constexpr size_t kMostErrorBytes = 8192;
constexpr Long kReceiveBufferBytes = 256 << 10;

bool MayPass(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SSL_CONNECT_ERROR: return true;
    default: return false;
  }
}

}  // namespace

Transfer::Transfer(Exchange& exchange, const Settings& settings)
    : exchange_(exchange), settings_(settings) {
  if (!easy_) throw std::bad_alloc();
  AddHeader("Accept-Encoding: identity");
  for (const auto& [name, value] : exchange.headers) AddHeader(name + ": " + value);
  Set(CURLOPT_URL, exchange.url.c_str());
  Set(CURLOPT_HTTPHEADER, headers_.get());
  if (exchange.method != nullptr) Set(CURLOPT_CUSTOMREQUEST, exchange.method);
  if (!exchange.body.empty() || exchange.method != nullptr) {
    Set(CURLOPT_POSTFIELDSIZE, static_cast<Long>(exchange.body.size()));
    Set(CURLOPT_POSTFIELDS, exchange.body.empty() ? "" : exchange.body.data());
  }
  Set(CURLOPT_USERAGENT, "lakesift/" LAKESIFT_VERSION);
  Set(CURLOPT_PATH_AS_IS, Long{1});
  Set(CURLOPT_NOSIGNAL, Long{1});
  Set(CURLOPT_SUPPRESS_CONNECT_HEADERS, Long{1});
  // Many connections carry more than the streams of one.
  Set(CURLOPT_HTTP_VERSION, Long{CURL_HTTP_VERSION_1_1});
  Set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  Set(CURLOPT_CONNECTTIMEOUT_MS, Long{settings.connect_timeout.count()});
  if (!settings.ca_bundle.empty()) {
    Set(CURLOPT_CAINFO, settings.ca_bundle.c_str());
    // With a folder too, libcurl would parse the bundle again for each connection.
    Set(CURLOPT_CAPATH, nullptr);
  }
  Set(CURLOPT_ERRORBUFFER, error_);
  Set(CURLOPT_HEADERFUNCTION, Callback<&Transfer::OnHeader>);
  Set(CURLOPT_WRITEFUNCTION, Callback<&Transfer::OnBody>);
  Set(
      CURLOPT_PREREQFUNCTION, +[](void* self, char*, char*, int, int) {
        auto& transfer = *static_cast<Transfer*>(self);
        transfer.connected_ = transfer.last_heard_ = Clock::now();
        return CURL_PREREQFUNC_OK;
      });
  // Programs that this process starts must not inherit its connections.
  Set(
      CURLOPT_SOCKOPTFUNCTION, +[](void*, curl_socket_t socket, curlsocktype) {
        return fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
      });
  for (const CURLoption data : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_PREREQDATA})
    Set(data, this);
}

void Transfer::Finish(CURLcode code) {
  is_done_ = true;
  if (code == CURLE_OK && exchange_.is_read && answered_)
    settings_.link->NoteBody(exchange_.response.body_bytes, Clock::now() - *answered_);
  if (code == CURLE_OK || has_enough_) return;
  std::string why = error_[0] != '\0' ? error_ : curl_easy_strerror(code);
  if (code == CURLE_PEER_FAILED_VERIFICATION)
    why += "; to trust a private authority, set the storage option ca_bundle";
  if (code == CURLE_SSL_CONNECT_ERROR)
    why += "; if the server has no TLS, start its URL or endpoint with http://";
  BreakOff(std::move(why), MayPass(code));
}

void Transfer::BreakOff(std::string why, bool may_pass) {
  is_done_ = true;
  Response& response = exchange_.response;
  if (!answers() && response.status != 0) return;
  response.failure = std::move(why);
  response.failure_may_pass = may_pass;
}

bool Transfer::is_straggling(Clock::time_point now) const {
  if (is_done_ || !exchange_.is_read || !connected_ || settings_.retries == 0) return false;
  const Clock::duration patience = settings_.link->patience();
  if (now - *connected_ < patience || patience > settings_.stall_timeout / 2) return false;
  // Only a part of a file can be taken up again.
  return !answers() || (exchange_.response.status == 206 && now - *last_heard_ > 2 * patience);
}

void Transfer::FinishIfStalled(Clock::time_point now) {
  // A server has nothing to say while it takes a body.
  if (curl_off_t sent = 0; last_heard_ && !exchange_.body.empty() &&
                           curl_easy_getinfo(easy(), CURLINFO_SIZE_UPLOAD_T, &sent) == CURLE_OK &&
                           std::exchange(sent_, sent) != sent)
    last_heard_ = now;
  if (is_done_ || !last_heard_ || now - *last_heard_ < settings_.stall_timeout) return;
  BreakOff(fmt::format("timed out: the server sent nothing for {:g} s",
                       std::chrono::duration<double>(settings_.stall_timeout).count()),
           true);
}

template <typename T>
void Transfer::Set(CURLoption option, T value) {
  if (const CURLcode code = curl_easy_setopt(easy(), option, value))
    Fail(ErrorKind::kIo, "cannot set up a request: {}", curl_easy_strerror(code));
}

void Transfer::AddHeader(const std::string& line) {
  if (line.find_first_of("\r\n") != std::string::npos)
    Fail(ErrorKind::kInvalidArgument, "a header holds a line break");
  curl_slist* longer = curl_slist_append(headers_.get(), line.c_str());
  if (longer == nullptr) throw std::bad_alloc();
  if (!headers_) headers_.reset(longer);
}

template <bool (Transfer::*Handle)(std::string_view)>
size_t Transfer::Callback(char* data, size_t /*one*/, size_t size, void* pointer) {
  auto& self = *static_cast<Transfer*>(pointer);
  self.last_heard_ = Clock::now();
  try {
    if ((self.*Handle)({data, size})) return size;
  } catch (...) {
    self.thrown_ = std::current_exception();
  }
  self.has_enough_ = true;
  return size + 1;
}

bool Transfer::OnHeader(std::string_view line) {
  Response& response = exchange_.response;
  if (!answers()) {
    if (response.status != 0) return false;
    answered_ = Clock::now();
    if (exchange_.is_read && connected_) settings_.link->NoteLatency(*answered_ - *connected_);
  }
  if (line.starts_with("HTTP/")) {
    Long status = 0;
    curl_easy_getinfo(easy(), CURLINFO_RESPONSE_CODE, &status);
    response = {static_cast<int>(status)};
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    response.headers[AsciiLowered(line.substr(0, colon))] = Trim(line.substr(colon + 1));
  }
  return true;
}

bool Transfer::OnBody(std::string_view bytes) {
  Response& response = exchange_.response;
  if (!response.is_success()) return (response.error_body += bytes).size() < kMostErrorBytes;
  const bool wants_more = exchange_.receive(response, AsBytes(bytes));
  response.body_bytes += bytes.size();
  return wants_more;
}

}  // namespace lakesift::http
