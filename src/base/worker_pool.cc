#include "base/worker_pool.h"

#include <algorithm>
#include <system_error>
#include <thread>

#include "base/exit.h"
#include "base/fail.h"
#include "base/host.h"
#include "base/steering.h"

namespace lakesift {

namespace {

// The pool that this thread is a worker of.
thread_local WorkerPool* own_pool = nullptr;

bool IsCancellation(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Error& error) {
    return error.kind() == ErrorKind::kCancelled;
  } catch (...) {
    return false;
  }
  return false;
}

}  // namespace

struct WorkerPool::Loop {
  const std::function<void(size_t)>& body;
  size_t count;
  size_t next = 0;
  size_t running = 0;
  std::exception_ptr failure{};
  size_t failed_index = SIZE_MAX;

  bool open() const { return next < count; }
};

struct WorkerPool::Worker {
  std::thread thread;
  bool is_idle = true;
  Steering steering;
};

WorkerPool::WorkerPool(size_t threads, std::shared_ptr<MemoryBudget> budget, size_t most_threads)
    : cores_(threads), most_threads_(std::max(threads, most_threads)), budget_(std::move(budget)) {}

WorkerPool::~WorkerPool() { Stop(); }

void WorkerPool::Await(const std::function<void()>& wait) {
  // A user's file system may wait through this library in turn.
  thread_local bool has_left_core = false;
  WorkerPool* const pool = own_pool;
  if (pool == nullptr || has_left_core) return wait();
  std::unique_lock lock(pool->mutex_);
  pool->LeaveCore();
  lock.unlock();
  std::exception_ptr failure;
  has_left_core = true;
  try {
    wait();
  } catch (...) {
    failure = std::current_exception();
  }
  has_left_core = false;
  lock.lock();
  pool->TakeCore(lock);
  if (failure) std::rethrow_exception(failure);
}

void WorkerPool::CheckStillWanted() {
  if (own_pool != nullptr) return own_pool->CheckRunning();
  if (IsExiting() || Host::Get().is_interrupted())
    Fail(ErrorKind::kCancelled, "the wait was interrupted");
}

void WorkerPool::LeaveCore() {
  --computing_;
  ++waiting_;
  WakeWorkers(!tasks_.empty() || FindOpenLoop() != nullptr ? 1 : 0);
}

void WorkerPool::TakeCore(std::unique_lock<std::mutex>& lock) {
  ++returning_;
  changed_.wait(lock, [this] { return computing_ < cores_; });
  --waiting_;
  ++computing_;
  if (--returning_ == 0 && computing_ < cores_) changed_.notify_all();
}

void WorkerPool::Submit(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return;
  tasks_.push_back(std::move(task));
  WakeWorkers(tasks_.size());
}

void WorkerPool::ParallelFor(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1 || most_threads_ <= 1) return ForEachIndex(nullptr, count, body);
  Loop loop{body, count};
  std::unique_lock lock(mutex_);
  WakeWorkers(count - 1);
  SteerIdleWorkers();
  loops_.push_back(&loop);
  while (loop.open()) RunNextItem(loop, lock);
  bool was_interrupted = own_pool == nullptr && IsCancellation(loop.failure);
  while (loop.running > 0) {
    // Rather than wait for the last items, help with loops that they have started.
    Loop* newest = loops_.back();
    if (newest->open()) {
      RunNextItem(*newest, lock);
    } else if (own_pool == this && waiting_ > 0) {
      // Those items may need this core to return from their wait.
      LeaveCore();
      changed_.wait(lock, [&] { return loop.running == 0; });
      TakeCore(lock);
    } else if (own_pool != nullptr) {
      changed_.wait(lock);
    } else if (!was_interrupted &&
               changed_.wait_for(lock, std::chrono::milliseconds(50)) == std::cv_status::timeout) {
      // Only the caller's own thread hears of an interruption, so it ends the others' waits.
      lock.unlock();
      was_interrupted = Host::Get().is_interrupted();
      lock.lock();
    } else if (was_interrupted) {
      stopped_ = true;
      changed_.wait(lock);
    }
  }
  std::erase(loops_, &loop);
  if (was_interrupted) Fail(ErrorKind::kCancelled, "the wait was interrupted");
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void WorkerPool::CheckRunning() const {
  if (stopped_.load(std::memory_order_relaxed) || IsExiting())
    Fail(ErrorKind::kCancelled, "the scan was stopped");
}

void WorkerPool::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  changed_.notify_all();
  for (const std::unique_ptr<Worker>& worker : workers_) worker->thread.join();
  workers_.clear();
  tasks_.clear();
}

void WorkerPool::Work(Worker& self) {
  MemoryBudget::OfThisThread() = budget_;
  own_pool = this;
  std::unique_lock lock(mutex_);
  while (!stopped_) {
    Loop* const loop = tasks_.empty() ? FindOpenLoop() : nullptr;
    if (computing_ >= cores_ || returning_ > 0 || (tasks_.empty() && loop == nullptr)) {
      changed_.wait(lock);
      continue;
    }
    const WorkInProgress work;
    --idle_;
    ++computing_;
    self.is_idle = false;
    self.steering.End();
    SteerIdleWorkers();
    if (loop != nullptr) {
      RunNextItem(*loop, lock);
    } else {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
    --computing_;
    ++idle_;
    self.is_idle = true;
    if (returning_ > 0) changed_.notify_all();
  }
}

// Not where workers wait for the network: there they are many, and take turns on the cores.
void WorkerPool::SteerIdleWorkers() {
  if (idle_ == 0 || most_threads_ > cores_ || stopped_) return;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (worker->is_idle) worker->steering.KeepOffThisCore(worker->thread.native_handle());
  }
}

void WorkerPool::WakeWorkers(size_t count) {
  try {
    while (!stopped_ && idle_ < count &&
           workers_.size() < std::min(cores_ + waiting_, most_threads_)) {
      workers_.reserve(workers_.size() + 1);
      auto worker = std::make_unique<Worker>();
      worker->thread = std::thread([this, &self = *worker] { Work(self); });
      workers_.push_back(std::move(worker));
      ++idle_;
    }
  } catch (const std::exception& error) {
    // Fewer threads only slow the run, but it needs one.
    if (workers_.empty()) Fail(ErrorKind::kOutOfMemory, "cannot start a thread: {}", error.what());
  }
  if (own_pool == this) SteerIdleWorkers();
  changed_.notify_all();
}

WorkerPool::Loop* WorkerPool::FindOpenLoop() const {
  const auto found = std::find_if(loops_.begin(), loops_.end(), std::mem_fn(&Loop::open));
  return found == loops_.end() ? nullptr : *found;
}

void WorkerPool::RunNextItem(Loop& loop, std::unique_lock<std::mutex>& lock) {
  const size_t index = loop.next++;
  ++loop.running;
  lock.unlock();
  std::exception_ptr failure;
  try {
    loop.body(index);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  if (failure && index < loop.failed_index) {
    loop.failure = failure;
    loop.failed_index = index;
    loop.next = loop.count;
  }
  if (--loop.running == 0 && !loop.open()) changed_.notify_all();
}

void ForEachIndex(WorkerPool* pool, size_t count, const std::function<void(size_t)>& body) {
  if (pool != nullptr) return pool->ParallelFor(count, body);
  for (size_t i = 0; i < count; ++i) body(i);
}

}  // namespace lakesift
