#include "io/http/transport.h"

#include <curl/curl.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/system.h"
#include "base/text.h"
#include "base/worker_pool.h"

namespace lakesift::http {
namespace {

using Clock = std::chrono::steady_clock;
using Long = long;  // NOLINT(google-runtime-int): libcurl's type for numbers.

constexpr size_t kMostConnections = 128;
constexpr size_t kMostErrorBytes = 8192;
constexpr Long kReceiveBufferBytes = 256 << 10;
constexpr std::chrono::milliseconds kCheckInterval(50);

// The exchanges of one Send.
struct Batch {
  const Settings& settings;
  size_t unfinished;
  bool is_cancelled = false;
  std::exception_ptr failure{};
};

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

// An exchange that is under way. Only the thread that drives the connections touches it.
class Transfer {
 public:
  Transfer(Exchange& exchange, Batch& batch) : exchange_(exchange), batch_(batch) {
    if (!easy_) throw std::bad_alloc();
    AddHeader("Accept-Encoding: identity");
    for (const auto& [name, value] : exchange.headers) AddHeader(name + ": " + value);
    Set(CURLOPT_URL, exchange.url.c_str());
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_USERAGENT, "lakesift/" LAKESIFT_VERSION);
    Set(CURLOPT_PATH_AS_IS, Long{1});
    Set(CURLOPT_NOSIGNAL, Long{1});
    // Many connections carry more than the streams of one.
    Set(CURLOPT_HTTP_VERSION, Long{CURL_HTTP_VERSION_1_1});
    Set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
    Set(CURLOPT_CONNECTTIMEOUT_MS, Long{batch.settings.connect_timeout.count()});
    if (!batch.settings.ca_bundle.empty()) {
      Set(CURLOPT_CAINFO, batch.settings.ca_bundle.c_str());
      // With a folder too, libcurl would parse the bundle again for each connection.
      Set(CURLOPT_CAPATH, nullptr);
    }
    Set(CURLOPT_ERRORBUFFER, error_);
    Set(CURLOPT_HEADERFUNCTION, Callback<&Transfer::OnHeader>);
    Set(CURLOPT_WRITEFUNCTION, Callback<&Transfer::OnBody>);
    Set(
        CURLOPT_PREREQFUNCTION, +[](void* self, char*, char*, int, int) {
          static_cast<Transfer*>(self)->last_heard_ = Clock::now();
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

  CURL* easy() const { return easy_.get(); }
  Batch& batch() const { return batch_; }
  bool is_done() const { return is_done_; }
  const std::exception_ptr& thrown() const { return thrown_; }

  void Finish(CURLcode code) {
    is_done_ = true;
    if (code == CURLE_OK || has_enough_) return;
    Response& response = exchange_.response;
    response.failure = error_[0] != '\0' ? error_ : curl_easy_strerror(code);
    if (code == CURLE_PEER_FAILED_VERIFICATION)
      response.failure += "; to trust a private authority, set the storage option ca_bundle";
    response.failure_may_pass = MayPass(code);
  }

  void FinishIfStalled(Clock::time_point now) {
    if (is_done_ || !last_heard_ || now - *last_heard_ < batch_.settings.stall_timeout) return;
    is_done_ = true;
    exchange_.response.failure =
        fmt::format("timed out: the server sent nothing for {:g} s",
                    std::chrono::duration<double>(batch_.settings.stall_timeout).count());
    exchange_.response.failure_may_pass = true;
  }

 private:
  template <typename T>
  void Set(CURLoption option, T value) {
    if (const CURLcode code = curl_easy_setopt(easy(), option, value))
      Fail(ErrorKind::kIo, "cannot set up a request: {}", curl_easy_strerror(code));
  }

  void AddHeader(const std::string& line) {
    if (line.find_first_of("\r\n") != std::string::npos)
      Fail(ErrorKind::kInvalidArgument, "a header holds a line break");
    curl_slist* longer = curl_slist_append(headers_.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers_) headers_.reset(longer);
  }

  // No exception may pass through libcurl.
  template <bool (Transfer::*Handle)(std::string_view)>
  static size_t Callback(char* data, size_t /*one*/, size_t size, void* pointer) {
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

  bool OnHeader(std::string_view line) {
    Response& response = exchange_.response;
    if (line.starts_with("HTTP/")) {
      Long status = 0;
      curl_easy_getinfo(easy(), CURLINFO_RESPONSE_CODE, &status);
      response = {static_cast<int>(status)};
    } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      std::string name(line.substr(0, colon));
      std::transform(name.begin(), name.end(), name.begin(), AsciiLower);
      response.headers[name] = Trim(line.substr(colon + 1));
    }
    return true;
  }

  bool OnBody(std::string_view bytes) {
    Response& response = exchange_.response;
    if (!response.is_success()) return (response.error_body += bytes).size() < kMostErrorBytes;
    const bool wants_more = exchange_.receive(response, AsBytes(bytes));
    response.body_bytes += bytes.size();
    return wants_more;
  }

  Exchange& exchange_;
  Batch& batch_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  char error_[CURL_ERROR_SIZE] = {};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
  std::optional<Clock::time_point> last_heard_;  // From when it is connected.
  bool has_enough_ = false;
  bool is_done_ = false;
  std::exception_ptr thrown_;
};

// The connections of the process. It has no thread of its own: one of those that wait drives them
// all for a turn, so nothing runs when nobody waits and a forked child inherits nothing that runs.
class Connections {
 public:
  // It is never destroyed, since other threads may be using it at exit. Nor is a parent's, whose
  // sockets a child must not shut down.
  static Connections& OfThisProcess() {
    static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    static std::atomic<Connections*> current = nullptr;
    if (kInitialised != CURLE_OK)
      Fail(ErrorKind::kIo, "cannot start libcurl: {}", curl_easy_strerror(kInitialised));
    for (Connections* known = current;;) {
      if (known != nullptr && known->process_ == getpid()) return *known;
      auto fresh = std::make_unique<Connections>();
      if (current.compare_exchange_strong(known, fresh.get())) return *fresh.release();
    }
  }

  Connections() {
    if (!multi_) throw std::bad_alloc();
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, Long{kMostConnections});
  }

  void Send(std::span<Exchange> exchanges, const Settings& settings) {
    Batch batch{settings, 0};
    std::unique_lock lock(mutex_);
    Guarded(batch, [&] {
      for (; batch.unfinished < exchanges.size(); ++batch.unfinished)
        queue_.emplace_back(&exchanges[batch.unfinished], &batch);
    });
    curl_multi_wakeup(multi_.get());
    for (Clock::time_point next_check = Clock::now() + kCheckInterval; batch.unfinished > 0;) {
      if (has_driver_) {
        turn_ended_.wait_until(lock, next_check);
      } else {
        has_driver_ = true;
        while (batch.unfinished > 0 && Clock::now() < next_check) DriveOnce(lock);
        has_driver_ = false;
        turn_ended_.notify_all();
      }
      if (Clock::now() < next_check || batch.unfinished == 0) continue;
      next_check = Clock::now() + kCheckInterval;
      if (!batch.is_cancelled) CheckWanted(batch, lock);
    }
    if (batch.failure) std::rethrow_exception(batch.failure);
  }

 private:
  // A batch that fails is cancelled, and its thread stays until no transfer points to it.
  template <typename Work>
  static void Guarded(Batch& batch, const Work& work) {
    try {
      work();
    } catch (...) {
      batch.failure = std::current_exception();
      batch.is_cancelled = true;
    }
  }

  static void CheckWanted(Batch& batch, std::unique_lock<std::mutex>& lock) {
    Guarded(batch, [&] {
      lock.unlock();
      const std::unique_ptr<std::unique_lock<std::mutex>, void (*)(std::unique_lock<std::mutex>*)>
          relock(&lock, [](auto* held) { held->lock(); });
      WorkerPool::CheckStillWanted();
    });
  }

  void DriveOnce(std::unique_lock<std::mutex>& lock) {
    StartQueued();
    lock.unlock();
    int running = 0;
    curl_multi_perform(multi_.get(), &running);
    if (static_cast<size_t>(running) == active_.size()) {
      curl_multi_poll(multi_.get(), nullptr, 0, kCheckInterval.count() / 2, nullptr);
      curl_multi_perform(multi_.get(), &running);
    }
    lock.lock();
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
      const auto transfer = std::find_if(active_.begin(), active_.end(), [&](const Transfer& one) {
        return one.easy() == message->easy_handle;
      });
      Guarded(transfer->batch(), [&] { transfer->Finish(message->data.result); });
    }
    RemoveFinished();
  }

  void StartQueued() {
    std::erase_if(queue_, [this](const auto& entry) {
      const auto [exchange, batch] = entry;
      if (!batch->is_cancelled && active_.size() == kMostConnections) return false;
      if (!batch->is_cancelled)
        Guarded(*batch, [&] { active_.emplace_back(*entry.first, *entry.second); });
      if (batch->is_cancelled) {
        CountFinished(*batch);
      } else if (const CURLMcode code =
                     curl_multi_add_handle(multi_.get(), active_.back().easy())) {
        Guarded(*batch, [&] {
          Fail(ErrorKind::kIo, "cannot start a request: {}", curl_multi_strerror(code));
        });
      }
      return true;
    });
  }

  void RemoveFinished() {
    const Clock::time_point now = Clock::now();
    active_.remove_if([&](Transfer& transfer) {
      Batch& batch = transfer.batch();
      Guarded(batch, [&] {
        if (transfer.thrown()) std::rethrow_exception(transfer.thrown());
        transfer.FinishIfStalled(now);
      });
      if (!transfer.is_done() && !batch.is_cancelled) return false;
      curl_multi_remove_handle(multi_.get(), transfer.easy());
      CountFinished(batch);
      return true;
    });
  }

  void CountFinished(Batch& batch) {
    if (--batch.unfinished == 0) turn_ended_.notify_all();
  }

  const pid_t process_ = getpid();
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                                     curl_multi_cleanup};
  std::mutex mutex_;
  std::condition_variable turn_ended_;
  bool has_driver_ = false;
  std::deque<std::pair<Exchange*, Batch*>> queue_;
  std::list<Transfer> active_;  // The driver's.
};

}  // namespace

void Send(std::span<Exchange> exchanges, const Settings& settings) {
  WorkerPool::Await([&] { Connections::OfThisProcess().Send(exchanges, settings); });
}

std::string FindCaBundle() {
  for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (std::string path = EnvironmentVariable(name); !path.empty()) return path;
  }
  // Where Debian, Red Hat, SUSE and Alpine keep it.
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace lakesift::http
