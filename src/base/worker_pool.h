#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/memory_budget.h"

namespace lakesift {

// The threads of one run. They start on demand and end with the pool, so none outlives its scan
// and a forked child inherits none.
class WorkerPool {
 public:
  // At most `threads` compute at once. With `most_threads` above that, others take over while some
  // wait for the network. The workers charge their buffers to `budget`.
  WorkerPool(size_t threads, std::shared_ptr<MemoryBudget> budget, size_t most_threads = 0);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  size_t threads() const { return cores_; }

  // Calls `wait`, which should not compute. If this is a worker, another may compute meanwhile.
  static void Await(const std::function<void()>& wait);
  // A long wait calls this. Throws a cancelled Error if this thread's pool has stopped, or if the
  // user has interrupted it.
  static void CheckStillWanted();

  // Queues a task, which must not throw.
  void Submit(std::function<void()> task);

  // Runs body(0) to body(count - 1), starting them in order. The caller takes part, and workers
  // with nothing else to do join in. Calls may nest. Rethrows the failure of the lowest index.
  void ParallelFor(size_t count, const std::function<void(size_t)>& body);

  // Long work calls this between steps. Throws a cancelled Error once Stop() has been called.
  void CheckRunning() const;

  // Drops queued tasks and waits for running ones. Not for a worker to call.
  void Stop();

 private:
  struct Loop;
  struct Worker;

  void Work(Worker& self);
  void SteerIdleWorkers();
  void WakeWorkers(size_t count);
  Loop* FindOpenLoop() const;
  void RunNextItem(Loop& loop, std::unique_lock<std::mutex>& lock);

  void LeaveCore();
  void TakeCore(std::unique_lock<std::mutex>& lock);

  const size_t cores_;
  const size_t most_threads_;
  const std::shared_ptr<MemoryBudget> budget_;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Worker>> workers_;
  size_t idle_ = 0;
  size_t computing_ = 0;
  size_t waiting_ = 0;    // Workers that have left their core, and have not got one back.
  size_t returning_ = 0;  // Those of them that want one, and go before new work.
  std::deque<std::function<void()>> tasks_;
  std::vector<Loop*> loops_;  // Oldest first.
};

// ParallelFor; or, with a null pool, a plain loop.
void ForEachIndex(WorkerPool* pool, size_t count, const std::function<void(size_t)>& body);

}  // namespace lakesift
