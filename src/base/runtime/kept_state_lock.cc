#include "base/runtime/kept_state_lock.h"

#include <pthread.h>

#include <array>
#include <atomic>

namespace lakesift {
namespace {

// A reader takes the stripe of its thread, and a writer takes all.
struct alignas(64) Stripe {
  std::mutex mutex;
};
constinit std::array<Stripe, 16> stripes;
constinit std::atomic<size_t> readers = 0;

void LockAll() {
  for (Stripe& stripe : stripes) stripe.mutex.lock();
}

void UnlockAll() {
  for (Stripe& stripe : stripes) stripe.mutex.unlock();
}

[[maybe_unused]] const int kKeptStateForkHandlers = pthread_atfork(LockAll, UnlockAll, UnlockAll);

}  // namespace

std::unique_lock<std::mutex> LockToReadKeptState() {
  thread_local const size_t own = readers++ % stripes.size();
  return std::unique_lock(stripes[own].mutex);
}

LockToChangeKeptState::LockToChangeKeptState() { LockAll(); }

LockToChangeKeptState::~LockToChangeKeptState() { UnlockAll(); }

}  // namespace lakesift
