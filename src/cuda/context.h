#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "cuda/driver.h"

namespace lakesift::cuda {

// An open device. All its users in a process share one, and with it the memory that it keeps for
// reuse. Any thread may use it.
class Context : public std::enable_shared_from_this<Context> {
 public:
  // A list, so that a release allocates nothing.
  using Owners = std::list<std::shared_ptr<void>>;

  // By a name that Device takes.
  static std::shared_ptr<Context> Open(std::string_view name);

  explicit Context(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}
  ~Context();

  // What its users hold. When the last of them lets go, released memory is freed.
  std::shared_ptr<Context> Handle();

  Driver& driver() const { return *driver_; }

  // Both keep this alive.
  std::shared_ptr<Stream> OpenStream();
  std::shared_ptr<uint8_t> Pin(size_t size);

  // Takes memory that a consumer has released, but may still have work queued on. Only a wait for
  // the whole device tells, so much is gathered for each. Requires that the caller holds a handle.
  void Release(Owners owners, uint64_t bytes) noexcept;
  // Returns whether there was any.
  bool FreeReleased() noexcept;

 private:
  void Unpin(uint8_t* bytes, size_t size) noexcept;
  bool KeepSpare(uint8_t* bytes, size_t size) noexcept;

  std::unique_ptr<Driver> driver_;
  std::mutex handle_mutex_;  // Its own, since a handle that cannot be made is let go at once.
  std::weak_ptr<Context> handle_;
  std::mutex mutex_;
  std::multimap<size_t, uint8_t*> spare_;  // Pinning is slow, so blocks are kept, by size.
  size_t spare_bytes_ = 0;
  Owners released_;  // These keep this alive, but are no handles.
  uint64_t released_bytes_ = 0;
};

}  // namespace lakesift::cuda
