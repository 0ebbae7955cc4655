#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

namespace lakesift {

class Fiber;

// A thread of the library that has had nothing to do for this long ends.
inline constexpr std::chrono::seconds kThreadPatience(2);

// Nobody joins it. Throws an out-of-memory Error.
pthread_t StartThread(std::function<void()> body);

// The threads of the process: a worker for each core, started on demand and shared by all runs.
// It knows no tasks. A run queues its own, and takes a ticket for each worker that it could use, so
// this lock is taken only when a worker changes runs or falls idle. Thread-safe.
class Runtime {
 public:
  class Client {
   public:
    // Called on a worker, once for each ticket. It should return soon when is_contended().
    virtual void Serve() = 0;

   protected:
    ~Client() = default;

   private:
    friend class Runtime;
    // Its node moves into the line and back, so that taking a ticket cannot fail.
    std::list<Client*> node_{this};
    std::list<Client*>::iterator place_ = node_.begin();
    size_t tickets_ = 0;
  };

  static Runtime& OfThisProcess();
  Runtime();
  ~Runtime();

  // Between these two a worker is sure to exist. Join throws if none can be started.
  void Join(size_t cores);
  void Leave();

  void Summon(Client& client, size_t tickets) noexcept;
  // Takes back the tickets that no worker has come for, and returns their number.
  size_t Withdraw(Client& client);
  // Whether a ticket waits because every worker is busy.
  bool is_contended() const { return is_contended_.load(std::memory_order_relaxed); }

  std::unique_ptr<Fiber> TakeFiber();
  void GiveBack(std::unique_ptr<Fiber> fiber) noexcept;

  // Runs `chore`, which may block and must not throw, on a thread that is no worker.
  void Offload(std::function<void()> chore);

 private:
  struct Worker;
  struct Helper;

  void StartWorker();
  void WakeWorkers(std::unique_lock<std::mutex>& lock, size_t most) noexcept;
  void Work(Worker& self);
  bool Sleep(Worker& self);
  void DoChores(std::function<void()> first);

  std::mutex mutex_;
  size_t cores_ = 1;
  size_t members_ = 0;
  size_t workers_ = 0;
  size_t waking_ = 0;
  size_t tickets_ = 0;
  std::vector<Worker*> idle_;
  std::list<Client*> line_;
  std::atomic<bool> is_contended_ = false;
  std::vector<std::unique_ptr<Fiber>> spare_fibers_;

  size_t helpers_ = 0;
  std::vector<Helper*> idle_helpers_;
};

}  // namespace lakesift
