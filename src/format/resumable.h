#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "lakesift/byte_range.h"

// Format readers do no I/O. Code that needs bytes is a coroutine that stops at `co_await
// Fetch(...)` until whoever drives it has supplied them:
//
//   while (Fetch* fetch = work.Advance()) fetch->Supply(storage.Read(fetch->ranges()));
//   return work.Take();
namespace lakesift {

// A request for bytes. Awaiting it gives one Bytes for each range.
class Fetch {
 public:
  explicit Fetch(std::vector<ByteRange> ranges) : ranges_(std::move(ranges)) {}
  explicit Fetch(ByteRange range) : ranges_(1, range) {}

  // The same, but it takes a round even without ranges, which keeps work that runs together in
  // step.
  static Fetch Round(std::vector<ByteRange> ranges = {}) {
    Fetch fetch(std::move(ranges));
    fetch.always_waits_ = true;
    return fetch;
  }

  const std::vector<ByteRange>& ranges() const { return ranges_; }
  void Supply(std::vector<Bytes> buffers) { buffers_ = std::move(buffers); }

  bool await_ready() const { return ranges_.empty() && !always_waits_; }
  template <typename Promise>
  void await_suspend(std::coroutine_handle<Promise> waiter) {
    waiter.promise().fetch = this;
  }
  std::vector<Bytes> await_resume() { return std::move(buffers_); }

 private:
  std::vector<ByteRange> ranges_;
  std::vector<Bytes> buffers_;
  bool always_waits_ = false;
};

// The part of a coroutine's state that does not depend on its result.
struct CoroutineFrame {
  // Runs until bytes are needed, and returns the request; or to the end, and returns null.
  Fetch* Advance();

  static std::suspend_always initial_suspend() { return {}; }
  static std::suspend_always final_suspend() noexcept { return {}; }
  void unhandled_exception() { failure = std::current_exception(); }

  std::coroutine_handle<> handle;
  CoroutineFrame* callee = nullptr;  // The coroutine that this one is waiting for.
  Fetch* fetch = nullptr;            // The request that it, or its callee, is waiting for.
  std::exception_ptr failure;
};

template <typename T>
struct FrameWithResult : CoroutineFrame {
  void return_value(T value) { result.emplace(std::move(value)); }
  std::optional<T> result;
};

template <>
struct FrameWithResult<void> : CoroutineFrame {
  static void return_void() {}
};

// Work that gives a T and may stop for bytes on the way. It starts when first advanced or awaited,
// so whatever it takes by reference must live until it is done.
template <typename T = void>
class [[nodiscard]] Resumable {
 public:
  struct promise_type : FrameWithResult<T> {
    Resumable get_return_object() {
      this->handle = std::coroutine_handle<promise_type>::from_promise(*this);
      return Resumable(this);
    }
  };

  Resumable(Resumable&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  Resumable& operator=(Resumable&&) = delete;
  ~Resumable() {
    if (frame_ != nullptr) frame_->handle.destroy();
  }

  CoroutineFrame& frame() { return *frame_; }
  Fetch* Advance() { return frame_->Advance(); }

  // The result, or the exception, of finished work.
  T Take() {
    if (frame_->failure) std::rethrow_exception(frame_->failure);
    if constexpr (!std::is_void_v<T>) return std::move(*frame_->result);
  }

  bool await_ready() { return Advance() == nullptr; }
  template <typename Promise>
  void await_suspend(std::coroutine_handle<Promise> waiter) {
    waiter.promise().callee = frame_;
    waiter.promise().fetch = frame_->fetch;
  }
  T await_resume() { return Take(); }

 private:
  explicit Resumable(promise_type* frame) : frame_(frame) {}

  promise_type* frame_;
};

// A Fetch of one range, as work that can run together with other work.
Resumable<> FetchInto(ByteRange range, Bytes& bytes);

Resumable<> AdvanceTogether(std::vector<CoroutineFrame*> frames, bool in_parallel);

// Finishes all of `work` side by side, so that each round of their requests is one Fetch, and
// rethrows the first failure. With `in_parallel`, they compute so between the rounds.
template <typename T>
Resumable<> Together(std::vector<Resumable<T>>& work, bool in_parallel = false) {
  std::vector<CoroutineFrame*> frames;
  frames.reserve(work.size());
  for (Resumable<T>& one : work) frames.push_back(&one.frame());
  return AdvanceTogether(std::move(frames), in_parallel);
}

}  // namespace lakesift
