#include "base/runtime/lasting_mutex.h"

#include <pthread.h>

#include <atomic>
#include <thread>

namespace lakesift {
namespace {

constinit std::atomic<int> brief_holders = 0;  // Threads.
constinit std::atomic<int> forks_waiting = 0;
constinit thread_local int briefly_held = 0;

void WaitForHolders() {
  ++forks_waiting;
  while (brief_holders > 0) std::this_thread::yield();
}

// A holder may take the locks of the other handlers, so this one must run first. Being registered
// at first use, after theirs, it does.
void RegisterHandlers() {
  pthread_atfork(
      WaitForHolders, [] { --forks_waiting; }, [] { brief_holders = forks_waiting = 0; });
}

void KeepForkWaiting() {
  static pthread_once_t registered = PTHREAD_ONCE_INIT;
  pthread_once(&registered, RegisterHandlers);
  for (++brief_holders; forks_waiting > 0; ++brief_holders) {
    --brief_holders;
    while (forks_waiting > 0) std::this_thread::yield();
  }
}

}  // namespace

void BriefMutex::lock() {
  if (briefly_held++ == 0) KeepForkWaiting();
  mutex_.lock();
}

void BriefMutex::unlock() {
  mutex_.unlock();
  if (--briefly_held == 0) --brief_holders;
}

}  // namespace lakesift
