#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>

namespace lakesift {

// A T that is made on first use. A child of fork() makes its own, and leaves its parent's as it is,
// since that may be in use by threads that the child does not have.
template <typename T>
class OnePerProcess {
 public:
  T& get() {
    for (Owned* known = current_;;) {
      if (known != nullptr && known->process == getpid()) return known->value;
      auto fresh = std::make_unique<Owned>();
      if (current_.compare_exchange_strong(known, fresh.get())) return fresh.release()->value;
    }
  }

  // Nothing else does, so that a static one needs no initialisation at run time.
  void Destroy() {
    const Owned* const owned = current_.exchange(nullptr);
    if (owned != nullptr && owned->process == getpid()) delete owned;
  }

 private:
  struct Owned {
    pid_t process = getpid();
    T value{};
  };

  std::atomic<Owned*> current_ = nullptr;
};

// The only T of the process. It is never destroyed, since threads may outlast static destructors.
template <typename T>
T& PerProcess() {
  static constinit OnePerProcess<T> only;
  return only.get();
}

}  // namespace lakesift
