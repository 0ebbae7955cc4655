#include "source/database/adbc/crew.h"

#include <thread>

#include "base/runtime/host.h"
#include "base/runtime/tasks.h"

namespace lakesift::adbc {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);
constexpr std::chrono::seconds kPatience(1);

}  // namespace

void Crew::Start(std::function<void()> work) {
  const Lock lock(mutex_);
  if (is_stopped_) return;
  std::thread([self = shared_from_this(), work = std::move(work),
               budget = MemoryBudget::Current()]() mutable {
    std::exception_ptr failure;
    try {
      const BudgetScope scope(std::move(budget));
      std::exchange(work, nullptr)();
    } catch (...) {
      failure = std::current_exception();
    }
    self->Change([&] {
      if (!self->failure_) self->failure_.swap(failure);
      --self->running_;
    });
  }).detach();
  ++running_;
}

std::shared_ptr<Connection> Crew::Watch(std::shared_ptr<Connection> connection) {
  const Lock lock = WaitToGoOn([] { return true; });
  connections_.push_back(connection);
  return connection;
}

void Crew::Change(const std::function<void()>& change) {
  const Lock lock(mutex_);
  change();
  changed_.notify_all();
}

Crew::Lock Crew::WaitToGoOn(const std::function<bool()>& may_go_on) {
  Lock lock(mutex_);
  changed_.wait(lock, [&] { return is_stopped_ || may_go_on(); });
  if (is_stopped_) Fail(ErrorKind::kCancelled, "the scan was stopped");
  return lock;
}

void Crew::Await(const std::function<bool()>& is_ready) {
  const auto is_due = [&](std::chrono::milliseconds patience) {
    Lock lock(mutex_);
    const auto has_news = [&] { return failure_ || is_ready(); };
    if (!has_news() && !changed_.wait_for(lock, patience, has_news)) return false;
    if (failure_) RethrowAsError(failure_);
    return true;
  };
  if (is_due({})) return;
  const HostUnlocked unlocked;
  RunBlocking([&] {
    while (!is_due(kPollInterval)) CheckCancelled();
  });
}

void Crew::Stop() noexcept {
  Lock lock(mutex_);
  is_stopped_ = true;
  changed_.notify_all();
  // Threads that have done their work need only close their connections.
  if (changed_.wait_for(lock, kPollInterval / 4, [&] { return running_ == 0; })) return;
  try {
    // A request to cancel is itself a connection, which may hang.
    std::thread([self = shared_from_this()] { self->CancelUntilIdle(); }).detach();
  } catch (const std::exception&) {
    return;
  }
  changed_.wait_for(lock, kPatience, [&] { return running_ == 0 || has_given_up_; });
}

// A request that arrives between two statements is lost, so it is repeated.
void Crew::CancelUntilIdle() {
  Lock lock(mutex_);
  const auto is_idle = [&] { return running_ == 0; };
  for (bool was_heard = true; was_heard && !is_idle();) {
    const std::vector<std::weak_ptr<Connection>> connections = connections_;
    lock.unlock();
    was_heard = false;
    for (const std::weak_ptr<Connection>& watched : connections) {
      if (const std::shared_ptr<Connection> connection = watched.lock())
        was_heard |= connection->Cancel();
    }
    lock.lock();
    changed_.wait_for(lock, 5 * kPollInterval, is_idle);
  }
  has_given_up_ = true;
  changed_.notify_all();
}

}  // namespace lakesift::adbc
