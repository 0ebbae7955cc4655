#pragma once

#include <mutex>

#include "base/runtime/per_process.h"

// For objects that outlast a run, such as tables and scans, which a child of fork() may go on
// using. It would inherit a plain mutex from a thread that it does not have.
namespace lakesift {

// Makes fork() wait while it is held. Hold it briefly, and call no user's code under it.
class BriefMutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex mutex_;
};

// A child finds it free, so it may be held over I/O. What it guards must be whole at any fork, so
// change that under HoldOffFork.
struct PerProcessMutex : OnePerProcess<std::mutex> {
  ~PerProcessMutex() { Destroy(); }
};

}  // namespace lakesift
