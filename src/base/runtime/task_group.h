#pragma once

#include <deque>

#include "base/memory_budget.h"
#include "base/runtime/fiber.h"
#include "base/runtime/runtime.h"
#include "base/runtime/tasks.h"

namespace lakesift {

class TaskGroup;

// A fiber that works through a group's tasks, and is set aside whenever one of them waits.
struct Strand {
  // The one that the caller runs on; null outside a task.
  static Strand* Current();
  // For the strand to call: gives up its worker until `awaited` has finished; or, if that is null,
  // until other runs have had a turn.
  void Park(Completion* awaited);

  TaskGroup& group;
  std::unique_ptr<Fiber> fiber;
  std::shared_ptr<MemoryBudget> budget;  // Its current one, while it is not running.
  std::list<Strand>::iterator place{};
  Completion* parked_on = nullptr;
  std::chrono::steady_clock::time_point resumed{};
};

// The tasks of one run, and its quota of the process's workers. Thread-safe.
class TaskGroup final : private Runtime::Client {
 public:
  // At most `threads` compute at once, or with 0 as many as there are cores. `waits` more may be
  // waiting for the network meanwhile. Tasks charge their buffers to `budget`, which may be null.
  TaskGroup(size_t threads, size_t waits, std::shared_ptr<MemoryBudget> budget);
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup();

  // Queues a task, which must not throw.
  void Submit(std::function<void()> task);
  // Runs `work` as a task and waits for it. If `poll` throws meanwhile, the group stops.
  void Run(const std::function<void()>& work, const std::function<void()>& poll);
  // Drops queued tasks, cancels the others and waits for them. Not for a task to call.
  void Stop();

  // What tasks.h is made of.
  void RunLoop(size_t count, const std::function<void(size_t)>& body);
  void Wake(Strand& strand) noexcept;
  const std::atomic<bool>& is_stopped() const { return is_stopped_; }
  Runtime& runtime() const { return *runtime_; }

 private:
  struct Loop;

  void Serve() override;
  void AddStrand();
  bool StartStrand();
  void WorkOnStrand();
  void Help(Loop& loop, std::unique_lock<std::mutex>& lock);
  Loop* FindOpenLoop() const;
  bool HasNewWork() const { return !tasks_.empty() || FindOpenLoop() != nullptr; }
  void NoteQueues();
  void Recruit(size_t workers, std::unique_lock<std::mutex>& lock) noexcept;

  const size_t cores_;
  const size_t threads_;
  const size_t most_strands_;
  const std::shared_ptr<MemoryBudget> budget_;
  Runtime* runtime_ = nullptr;  // From the first task on.
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> has_queued_ =
      false;  // A task or a strand, which go before helping with a loop.

  std::mutex mutex_;
  std::condition_variable seat_left_;
  size_t seats_ = 0;  // Workers that serve it, or have been summoned to.
  std::deque<std::function<void()>> tasks_;
  std::vector<Loop*> loops_;  // Oldest first.
  // Strands move between these, which cannot fail.
  std::list<Strand> idle_;
  std::list<Strand> ready_;
  std::list<Strand> busy_;  // Running or parked.
};

}  // namespace lakesift
