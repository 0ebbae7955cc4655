#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/arena.h"
#include "base/memory_budget.h"

namespace lakesift {

// Vector kernels may read, and in a Buffer write, this many bytes past the end.
inline constexpr size_t kPadding = 128;

// Growable bytes that are never zeroed, charged to the budget that was current when they grew.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) { Resize(size); }
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  uint8_t* data() { return block_.data; }
  const uint8_t* data() const { return block_.data; }
  size_t size() const { return size_; }
  size_t capacity() const { return block_.size == 0 ? 0 : block_.size - kPadding; }

  template <typename T>
  T* as() {
    return reinterpret_cast<T*>(block_.data);
  }
  template <typename T>
  const T* as() const {
    return reinterpret_cast<const T*>(block_.data);
  }

  // Makes room for `capacity` bytes, keeping the first size() of them.
  void Reserve(size_t capacity) {
    if (capacity + kPadding > block_.size) Grow(capacity);
  }

  void Resize(size_t size) {
    Reserve(size);
    size_ = size;
  }

  // Appends `count` uninitialised values and returns the first.
  template <typename T = uint8_t>
  T* Extend(size_t count) {
    const size_t start = size_;
    Resize(start + count * sizeof(T));
    return reinterpret_cast<T*>(block_.data + start);
  }

  void Append(const void* source, size_t size);
  void ShrinkToFit();

  // Stops counting against the budget, for bytes that now belong to the consumer. Thread-safe.
  void LeaveBudget() const;

 private:
  void Grow(size_t capacity);
  void Swap(Buffer& other) noexcept;

  arena::Block block_;
  size_t size_ = 0;
  std::shared_ptr<MemoryBudget> budget_;
  mutable std::atomic<size_t> charged_ = 0;
};

// Shared, immutable bytes. kPadding readable bytes follow them.
class Bytes {
 public:
  Bytes() = default;
  Bytes(Buffer&& buffer);  // NOLINT(google-explicit-constructor): freezing a buffer loses nothing.

  static Bytes CopyOf(std::span<const uint8_t> source);
  // One after another. A single piece is not copied.
  static Bytes Joined(std::span<const Bytes> pieces);

  const uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // All the memory that it keeps alive, with what the allocators add.
  size_t footprint() const { return owner_ ? owner_->capacity() + 3 * kPadding : 0; }
  std::span<const uint8_t> span() const { return {data_, size_}; }
  std::string_view text() const { return {as<char>(), size_}; }

  template <typename T>
  const T* as() const {
    return reinterpret_cast<const T*>(data_);
  }

  // Requires offset + size <= size().
  Bytes Slice(size_t offset, size_t size) const;
  Bytes From(size_t offset) const { return Slice(offset, size_ - offset); }

  void LeaveBudget() const {
    if (owner_) owner_->LeaveBudget();
  }

 private:
  alignas(64) static constexpr uint8_t kNothing[kPadding] = {};

  std::shared_ptr<const Buffer> owner_;
  const uint8_t* data_ = kNothing;
  size_t size_ = 0;
};

inline std::span<const uint8_t> AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace lakesift
