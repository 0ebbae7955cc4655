#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

namespace lakesift {

// Lets neighbouring segments of one run share something costly, such as the dictionaries of a
// stripe that was cut into several. Only the latest is kept, so memory stays bounded. Thread-safe.
class Handover {
 public:
  // The first of `count` keys that nothing else in this process has.
  static uint64_t NewKeys(uint64_t count);

  // What the last caller got, if it gave the same key; else a new T.
  template <typename T>
  std::shared_ptr<T> Share(uint64_t key) {
    const std::lock_guard lock(mutex_);
    if (!kept_ || key != key_) kept_ = std::make_shared<T>();
    key_ = key;
    return std::static_pointer_cast<T>(kept_);
  }

 private:
  std::mutex mutex_;
  uint64_t key_ = 0;
  std::shared_ptr<void> kept_;
};

}  // namespace lakesift
