#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cuda/context.h"
#include "cuda/tally.h"

namespace lakesift::cuda {

// Device memory. When the last copy goes it is freed in the order of the queue that made it, so
// work on that queue may still be pending, but work on any other must have been waited for.
struct Allocation {
  std::shared_ptr<void> owner{};
  ByteSpan bytes{};

  Allocation Slice(uint64_t first, uint64_t size) const {
    return {owner, bytes.Slice(first, size)};
  }
};

// Pinned host memory.
struct Staged {
  std::shared_ptr<uint8_t> bytes{};
  size_t size = 0;

  template <typename T = uint8_t>
  std::span<T> As() const {
    return {reinterpret_cast<T*>(bytes.get()), size / sizeof(T)};
  }
};

// A stream, the memory that its pending work needs, and the faults that its kernels find. Calls
// queue work, and take empty arguments. Use from one thread at a time.
class Queue {
 public:
  using Place = std::function<std::string()>;

  // `tally` may be null.
  explicit Queue(std::shared_ptr<Context> context, Tally* tally = nullptr);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  // Waits, so that nothing that the work uses is freed under it.
  ~Queue();

  const std::shared_ptr<Context>& context() const { return context_; }

  Allocation Allocate(uint64_t size);
  // Memory that lasts as long as this.
  template <typename T = uint8_t>
  Span<T> Scratch(uint64_t count) {
    return scratch_.emplace_back(Allocate(count * sizeof(T))).bytes.template As<T>();
  }
  // A copy of `items` there.
  template <typename T>
  Span<T> Send(const std::vector<T>& items) {
    const ByteSpan bytes = Scratch(items.size() * sizeof(T));
    Upload(reinterpret_cast<const uint8_t*>(items.data()), bytes);
    return bytes.As<T>();
  }

  // `from` may be anywhere on the host, and is free again when this returns.
  void Upload(const uint8_t* from, ByteSpan to);
  // `from` must stay as it is until the next wait.
  void UploadPinned(const uint8_t* from, ByteSpan to);
  // Pinned memory, for a copy that is queued before any more is asked for. This may wait for
  // earlier work, to use its memory again.
  Staged Stage(size_t size);
  // Its bytes are there after the next wait.
  Staged Download(ByteSpan from);
  // Downloads and waits.
  template <typename T>
  std::vector<T> Receive(Span<T> from) {
    const Staged staged = Download(from.template As<uint8_t>());
    Wait();
    return {staged.As<T>().begin(), staged.As<T>().end()};
  }

  void Copy(ByteSpan from, ByteSpan to);
  void Fill(ByteSpan bytes, uint8_t value);
  void ExclusiveSum(Span<uint64_t> values);
  void LaunchWarps(const Task& task, uint64_t warps);
  void LaunchLanes(const Task& task, uint64_t lanes);

  // A number under which kernels can report a fault. `place` leads the message.
  uint32_t AddPlace(Place place);
  // Throws a bad-data Error if a kernel has reported a fault.
  void Wait();

 private:
  Staged PinBlock(size_t size);
  void Drain();

  std::shared_ptr<Context> context_;
  Tally* tally_;
  std::shared_ptr<Stream> stream_;
  std::vector<Allocation> scratch_;
  std::vector<std::shared_ptr<uint8_t>> staged_;
  size_t staged_bytes_ = 0;
  Staged unused_;  // The rest of the latest block.
  Span<uint64_t> status_;
  std::vector<Place> places_;
  uint64_t uploaded_ = 0;
  uint64_t downloaded_ = 0;
};

}  // namespace lakesift::cuda
