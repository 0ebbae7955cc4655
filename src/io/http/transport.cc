#include "io/http/transport.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "base/fail.h"
#include "base/system.h"
#include "base/worker_pool.h"
#include "io/http/transfer.h"

namespace lakesift::http {
namespace {

constexpr size_t kMostConnections = 128;
constexpr std::chrono::milliseconds kCheckInterval(50);

// The exchanges of one Send.
struct Batch {
  const Settings& settings;
  size_t unfinished;
  bool is_cancelled = false;
  std::exception_ptr failure{};
};

struct Active {
  Active(Exchange& exchange, Batch& owner) : transfer(exchange, owner.settings), batch(owner) {}

  Transfer transfer;
  Batch& batch;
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
      const auto done = std::find_if(active_.begin(), active_.end(), [&](const Active& one) {
        return one.transfer.easy() == message->easy_handle;
      });
      Guarded(done->batch, [&] { done->transfer.Finish(message->data.result); });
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
                     curl_multi_add_handle(multi_.get(), active_.back().transfer.easy())) {
        Guarded(*batch, [&] {
          Fail(ErrorKind::kIo, "cannot start a request: {}", curl_multi_strerror(code));
        });
      }
      return true;
    });
  }

  void RemoveFinished() {
    const Clock::time_point now = Clock::now();
    active_.remove_if([&](Active& one) {
      Transfer& transfer = one.transfer;
      Batch& batch = one.batch;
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
  std::list<Active> active_;  // The driver's.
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
