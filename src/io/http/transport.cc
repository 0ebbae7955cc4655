#include "io/http/transport.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <list>

#include "base/fail.h"
#include "base/runtime/exit.h"
#include "base/runtime/fork_lock.h"
#include "base/runtime/per_process.h"
#include "base/runtime/runtime.h"
#include "base/runtime/tasks.h"
#include "base/system.h"
#include "io/http/transfer.h"
#include "io/input_file.h"

namespace lakesift::http {
namespace {

constexpr size_t kMostConnections = 128;
constexpr size_t kMostLoops = 4;
// Up to this many transfers share a thread, and so find its connections open.
constexpr size_t kTransfersForOneLoop = 8;
constexpr size_t kFullReadsPerCore = 16;
constexpr int kCheckMilliseconds = 25;

// The exchanges of one Send, which stays until none of them is in a loop.
struct Batch {
  // The first failure cancels the rest.
  template <typename Work>
  void Guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  }
  bool is_cancelled() const {
    return has_failed || (is_stopped != nullptr && *is_stopped) || IsExiting();
  }
  void CountFinished() {
    if (--unfinished == 0) finished.Finish();
  }

  const Settings& settings;
  const Clock::time_point start;
  const std::atomic<bool>* const is_stopped;
  std::atomic<size_t> unfinished = 1;  // Send holds one while it hands the others out.
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure{};
  Completion finished{};
};

struct Errand {
  Errand(Exchange& exchange, Batch& batch) : exchange(exchange), batch(batch) {}

  Exchange& exchange;
  Batch& batch;
  // Two while it straggles, until one of them has an answer.
  std::list<Transfer> transfers;
  bool was_repeated = false;
};

// Some connections, and the thread that drives them for as long as there are requests.
class Loop {
 public:
  Loop(size_t connections, size_t cores) : most_active_(connections), cores_(cores) {
    if (!multi_) throw std::bad_alloc();
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<Long>(connections));
  }

  size_t load() const { return load_; }

  void Add(Exchange& exchange, Batch& batch) {
    const std::lock_guard lock(mutex_);
    if (!has_thread_) StartThread([this] { Drive(); });
    has_thread_ = true;
    added_.emplace_back(exchange, batch);
    ++batch.unfinished;
    ++load_;
    errand_added_.notify_one();
    curl_multi_wakeup(multi_.get());
  }

 private:
  void Drive() {
    while (TakeAdded()) {
      const WorkInProgress work;
      StartWaiting();
      int running = 0;
      curl_multi_perform(multi_.get(), &running);
      if (static_cast<size_t>(running) >= active_.size() && (running > 0 || !waiting_.empty())) {
        curl_multi_poll(multi_.get(), nullptr, 0, kCheckMilliseconds, nullptr);
        curl_multi_perform(multi_.get(), &running);
      }
      RemoveFinished();
    }
  }

  // Returns false if the thread is to end.
  bool TakeAdded() {
    std::unique_lock lock(mutex_);
    has_thread_ = errand_added_.wait_for(lock, kThreadPatience, [this] { return load_ > 0; });
    waiting_.splice(waiting_.end(), added_);
    return has_thread_;
  }

  void StartWaiting() {
    const Clock::time_point now = Clock::now();
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto errand = next++;
      Batch& batch = errand->batch;
      if (!batch.is_cancelled() && (now < batch.start || !HasRoomFor(*errand))) continue;
      if (!batch.is_cancelled()) batch.Guarded([&] { Start(*errand); });
      batch.is_cancelled() ? End(waiting_, errand)
                           : active_.splice(active_.end(), waiting_, errand);
    }
  }

  // More large reads would only share the link and all end late, while the cores have nothing to
  // do.
  bool HasRoomFor(const Errand& errand) const {
    if (active_.size() == most_active_) return false;
    const uint64_t full = MostRequestBytes(errand.batch.settings.link->trip_bytes());
    if (errand.exchange.expected_bytes < full / 16) return true;
    uint64_t awaited = 0;
    for (const Errand& other : active_) awaited += other.exchange.expected_bytes;
    return awaited < kFullReadsPerCore * cores_ * full;
  }

  void Start(Errand& errand) {
    const Transfer& transfer =
        errand.transfers.emplace_back(errand.exchange, errand.batch.settings);
    if (const CURLMcode code = curl_multi_add_handle(multi_.get(), transfer.easy()))
      Fail(ErrorKind::kIo, "cannot start a request: {}", curl_multi_strerror(code));
  }

  void RemoveFinished() {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
      for (Errand& errand : active_) {
        for (Transfer& transfer : errand.transfers) {
          if (transfer.easy() == message->easy_handle)
            errand.batch.Guarded([&] { transfer.Finish(message->data.result); });
        }
      }
    }
    const Clock::time_point now = Clock::now();
    for (auto next = active_.begin(); next != active_.end();) {
      const auto errand = next++;
      errand->batch.Guarded([&] { Review(*errand, now); });
      if (errand->batch.is_cancelled() || errand->transfers.front().is_done()) End(active_, errand);
    }
  }

  void Review(Errand& errand, Clock::time_point now) {
    std::list<Transfer>& transfers = errand.transfers;
    for (Transfer& transfer : transfers) {
      if (transfer.thrown()) std::rethrow_exception(transfer.thrown());
      transfer.FinishIfStalled(now);
    }
    const bool has_answer = std::ranges::any_of(transfers, &Transfer::answers);
    for (auto one = transfers.begin(); transfers.size() > 1 && one != transfers.end(); ++one) {
      if (one->answers() || (!has_answer && !one->is_done())) continue;
      curl_multi_remove_handle(multi_.get(), one->easy());
      transfers.erase(one);
      break;
    }
    Transfer& transfer = transfers.front();
    if (errand.was_repeated || !transfer.is_straggling(now) ||
        !errand.batch.settings.link->TakeSpareRequest())
      return;
    errand.was_repeated = true;
    // What has come is kept, and the caller asks for the rest.
    has_answer ? transfer.GiveUp() : Start(errand);
  }

  void End(std::list<Errand>& list, std::list<Errand>::iterator errand) {
    Batch& batch = errand->batch;
    for (const Transfer& transfer : errand->transfers)
      curl_multi_remove_handle(multi_.get(), transfer.easy());
    list.erase(errand);
    --load_;
    batch.CountFinished();
  }

  const size_t most_active_;
  const size_t cores_;  // Those that it feeds.
  const std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                                     curl_multi_cleanup};
  std::atomic<size_t> load_ = 0;

  std::mutex mutex_;
  std::condition_variable errand_added_;
  bool has_thread_ = false;
  std::list<Errand> added_;

  // The thread's own.
  std::list<Errand> waiting_;
  std::list<Errand> active_;
};

void StartCurl() {
  const auto no_fork = HoldOffFork();
  static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (kInitialised != CURLE_OK)
    Fail(ErrorKind::kIo, "cannot start libcurl: {}", curl_easy_strerror(kInitialised));
}

// Several loops, since one thread cannot decrypt as much as many cores decode.
class Network {
 public:
  Network() {
    StartCurl();
    const size_t count = std::min(UsableCores(), kMostLoops);
    while (loops_.size() < count)
      loops_.emplace_back(kMostConnections / count, UsableCores() / count);
  }

  size_t load() const {
    size_t sum = 0;
    for (const Loop& loop : loops_) sum += loop.load();
    return sum;
  }

  Loop& ChooseLoop() {
    return *std::ranges::min_element(
        loops_, {}, [](const Loop& loop) { return loop.load() / kTransfersForOneLoop; });
  }

 private:
  std::deque<Loop> loops_;
};

}  // namespace

void Send(std::span<Exchange> exchanges, const Settings& settings,
          std::chrono::milliseconds pause) {
  auto& network = PerProcess<Network>();
  Batch batch{settings, Clock::now() + pause, StopFlag()};
  batch.Guarded([&] {
    for (Exchange& exchange : exchanges) network.ChooseLoop().Add(exchange, batch);
  });
  batch.CountFinished();
  batch.finished.Wait([&] { batch.Guarded(CheckCancelled); });
  if (batch.failure) std::rethrow_exception(batch.failure);
  if (batch.is_cancelled()) Fail(ErrorKind::kCancelled, "the scan was stopped");
}

size_t RequestsUnderWay() { return PerProcess<Network>().load(); }

std::optional<int64_t> ParseDate(std::string_view text) {
  const time_t seconds = curl_getdate(std::string(text).c_str(), nullptr);
  return seconds < 0 ? std::nullopt : std::optional<int64_t>(seconds);
}

std::string FindCaBundle() {
  if (std::string path = FirstVariable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"}); !path.empty())
    return path;
  // Where Debian, Fedora, older Red Hat, SUSE and Alpine keep it.
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace lakesift::http
