#pragma once

#include <condition_variable>
#include <functional>

#include "source/database/adbc/connection.h"

namespace lakesift::adbc {

// Threads that talk to a database for one caller. Not every call of a driver can be interrupted, so
// they may outlive that caller, and must own what they use. Thread-safe.
class Crew : public std::enable_shared_from_this<Crew> {
 public:
  using Lock = std::unique_lock<std::mutex>;

  // Runs `work` on a new thread, under the caller's memory budget. The first failure is kept.
  void Start(std::function<void()> work);
  // Lets Stop cancel what the connection is doing.
  std::shared_ptr<Connection> Watch(std::shared_ptr<Connection> connection);

  // The lock also guards whatever the threads share with their caller.
  void Change(const std::function<void()>& change);
  // For its threads. Throws once it has stopped.
  Lock WaitToGoOn(const std::function<bool()>& may_go_on);
  // For the caller. Throws a thread's failure, or a cancellation as CheckCancelled does.
  void Await(const std::function<bool()>& is_ready);
  // Cancels what is running, and waits a moment for the threads to end.
  void Stop() noexcept;

 private:
  void CancelUntilIdle();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::weak_ptr<Connection>> connections_;
  std::exception_ptr failure_;
  size_t running_ = 0;
  bool is_stopped_ = false;
  bool has_given_up_ = false;
};

// Does `work` on a crew's thread, so that Ctrl-C takes effect, and returns its result.
template <typename T>
T Consult(std::function<T(Crew&)> work) {
  const auto crew = std::make_shared<Crew>();
  const auto result = std::make_shared<std::optional<T>>();
  const std::unique_ptr<Crew, void (*)(Crew*)> stop(crew.get(), [](Crew* one) { one->Stop(); });
  crew->Start([&own = *crew, result, work = std::move(work)] {
    T answer = work(own);
    own.Change([&] { result->emplace(std::move(answer)); });
  });
  crew->Await([&] { return result->has_value(); });
  return std::move(result->value());
}

}  // namespace lakesift::adbc
