#include "base/exit.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace lakesift {
namespace {

std::atomic<int> in_progress = 0;
std::atomic<bool> is_exiting = false;

// A forked child has none of the threads that were counted.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { in_progress = 0; });

}  // namespace

WorkInProgress::WorkInProgress() { ++in_progress; }

WorkInProgress::~WorkInProgress() { --in_progress; }

bool IsExiting() { return is_exiting.load(std::memory_order_relaxed); }

void StopWorkForExit() {
  constexpr int kMostMilliseconds = 3000;
  is_exiting = true;
  for (int waited = 0; in_progress > 0 && waited < kMostMilliseconds; ++waited)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace lakesift
