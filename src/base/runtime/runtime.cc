#include "base/runtime/runtime.h"

#include <semaphore.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/fail.h"
#include "base/runtime/exit.h"
#include "base/runtime/fiber.h"
#include "base/runtime/per_process.h"
#include "base/runtime/steering.h"

namespace lakesift {
namespace {

// Enough for a run that waits for the network.
constexpr size_t kMostSpareFibers = 128;

thread_local bool is_worker = false;

}  // namespace

pthread_t StartThread(std::function<void()> body) try {
  std::thread thread(std::move(body));
  const pthread_t handle = thread.native_handle();
  thread.detach();
  return handle;
} catch (const std::system_error& error) {
  Fail(ErrorKind::kOutOfMemory, "cannot start a thread: {}", error.what());
}

// Whoever takes it off the idle list may use it, and must then ring.
struct Runtime::Worker {
  Worker() { sem_init(&bell, 0, 0); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { sem_destroy(&bell); }

  sem_t bell{};
  pthread_t thread{};
  Steering steering;
};

Runtime& Runtime::OfThisProcess() { return PerProcess<Runtime>(); }

Runtime::Runtime() { spare_fibers_.reserve(kMostSpareFibers); }
Runtime::~Runtime() = default;

void Runtime::Join(size_t cores) {
  const std::lock_guard lock(mutex_);
  cores_ = cores;
  if (workers_ == 0) StartWorker();
  ++members_;
}

void Runtime::Leave() {
  const std::lock_guard lock(mutex_);
  --members_;
}

void Runtime::Summon(Client& client, size_t tickets) noexcept {
  if (tickets == 0) return;
  std::unique_lock lock(mutex_);
  if (client.tickets_ == 0) line_.splice(line_.end(), client.node_);
  client.tickets_ += tickets;
  tickets_ += tickets;
  // Workers wake each other, because only they know which cores are about to be busy.
  WakeWorkers(lock, is_worker ? 2 : waking_ == 0 ? 1 : 0);
}

size_t Runtime::Withdraw(Client& client) {
  std::unique_lock lock(mutex_);
  const size_t tickets = std::exchange(client.tickets_, 0);
  if (tickets > 0) client.node_.splice(client.node_.end(), line_, client.place_);
  tickets_ -= tickets;
  WakeWorkers(lock, 0);
  return tickets;
}

void Runtime::StartWorker() {
  idle_.reserve(workers_ + 1);
  const auto worker = std::make_shared<Worker>();
  worker->thread = StartThread([this, worker] { Work(*worker); });
  idle_.push_back(worker.get());
  ++workers_;
}

void Runtime::WakeWorkers(std::unique_lock<std::mutex>& lock, size_t most) noexcept {
  for (; most > 0 && tickets_ > waking_; --most) {
    try {
      if (idle_.empty() && workers_ < cores_) StartWorker();
    } catch (const std::exception&) {
      cores_ = workers_;  // Fewer threads only slow the runs.
    }
    if (idle_.empty()) break;
    Worker& worker = *idle_.back();
    idle_.pop_back();
    ++waking_;
    lock.unlock();
    if (is_worker) worker.steering.KeepOffThisCore(worker.thread);
    sem_post(&worker.bell);
    lock.lock();
  }
  is_contended_.store(tickets_ > waking_ && idle_.empty() && workers_ >= cores_,
                      std::memory_order_relaxed);
}

void Runtime::Work(Worker& self) {
  is_worker = true;
  while (Sleep(self)) {
    self.steering.End();
    const WorkInProgress work;
    std::unique_lock lock(mutex_);
    --waking_;
    while (!line_.empty()) {
      Client& client = *line_.front();
      --tickets_;
      std::list<Client*>& next_place = --client.tickets_ > 0 ? line_ : client.node_;
      next_place.splice(next_place.end(), line_, client.place_);
      WakeWorkers(lock, 2);
      lock.unlock();
      client.Serve();
      lock.lock();
    }
    idle_.push_back(&self);
  }
}

// Returns false if the worker is to end.
bool Runtime::Sleep(Worker& self) {
  for (;;) {
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += kThreadPatience.count();
    if (sem_timedwait(&self.bell, &deadline) == 0) return true;
    if (errno == EINTR) continue;
    const std::lock_guard lock(mutex_);
    if ((members_ > 0 && workers_ == 1) || std::erase(idle_, &self) == 0) continue;
    if (--workers_ == 0) spare_fibers_.clear();
    return false;
  }
}

std::unique_ptr<Fiber> Runtime::TakeFiber() {
  std::unique_lock lock(mutex_);
  if (spare_fibers_.empty()) {
    lock.unlock();
    return std::make_unique<Fiber>();
  }
  std::unique_ptr<Fiber> fiber = std::move(spare_fibers_.back());
  spare_fibers_.pop_back();
  return fiber;
}

void Runtime::GiveBack(std::unique_ptr<Fiber> fiber) noexcept {
  const std::lock_guard lock(mutex_);
  if (spare_fibers_.size() < kMostSpareFibers) spare_fibers_.push_back(std::move(fiber));
}

struct Runtime::Helper {
  std::function<void()> chore;
  std::condition_variable has_chore{};
};

// The helper that was idle last goes first. In turns, all would stay in use, and their number would
// never fall from its peak.
void Runtime::Offload(std::function<void()> chore) {
  const std::lock_guard lock(mutex_);
  if (idle_helpers_.empty()) {
    idle_helpers_.reserve(helpers_ + 1);
    StartThread([this, first = std::move(chore)]() mutable { DoChores(std::move(first)); });
    ++helpers_;
    return;
  }
  Helper& helper = *idle_helpers_.back();
  idle_helpers_.pop_back();
  helper.chore = std::move(chore);
  helper.has_chore.notify_one();
}

void Runtime::DoChores(std::function<void()> first) {
  for (Helper self{std::move(first)};;) {
    {
      const WorkInProgress work;
      std::exchange(self.chore, nullptr)();
    }
    std::unique_lock lock(mutex_);
    idle_helpers_.push_back(&self);
    if (self.has_chore.wait_for(lock, kThreadPatience, [&] { return self.chore != nullptr; }))
      continue;
    std::erase(idle_helpers_, &self);
    --helpers_;
    return;
  }
}

}  // namespace lakesift
