#include "base/buffer.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

namespace lakesift {

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  Buffer taken(std::move(other));
  Swap(taken);
  return *this;
}

Buffer::~Buffer() {
  // Holes that are large beside the limit would take the resident size well past it.
  if (budget_ && block_.size > budget_->limit() / 16) {
    arena::Discard(block_);
  } else if (block_.data != nullptr) {
    arena::Free(block_);
  }
  LeaveBudget();
}

void Buffer::Swap(Buffer& other) noexcept {
  std::swap(block_, other.block_);
  std::swap(size_, other.size_);
  std::swap(budget_, other.budget_);
  const size_t charged = charged_.load(std::memory_order_relaxed);
  charged_.store(other.charged_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  other.charged_.store(charged, std::memory_order_relaxed);
}

void Buffer::Grow(size_t capacity) {
  Buffer grown;
  grown.budget_ = MemoryBudget::Current();
  size_t size = std::max(capacity + kPadding, 2 * size_);
  // Growing far ahead of need must not be what breaks the limit.
  if (grown.budget_ && !grown.budget_->TryCharge(size)) {
    size = std::max(capacity + kPadding, size_ + size_ / 8);
    grown.budget_->Charge(size);
  }
  grown.charged_ = grown.budget_ ? size : 0;
  grown.block_ = arena::Allocate(size);
  grown.size_ = size_;
  if (size_ > 0) std::memcpy(grown.data(), data(), size_);
  Swap(grown);
}

void Buffer::Append(const void* source, size_t size) {
  if (size > 0) std::memcpy(Extend(size), source, size);
}

void Buffer::ShrinkToFit() {
  block_ = arena::Shrink(block_, size_ + kPadding);
  if (charged_ > block_.size) budget_->Refund(charged_.exchange(block_.size) - block_.size);
}

void Buffer::LeaveBudget() const {
  if (charged_.load(std::memory_order_relaxed) > 0)
    budget_->Refund(charged_.exchange(0, std::memory_order_relaxed));
}

Bytes::Bytes(Buffer&& buffer) {
  if (buffer.size() == 0) return;
  buffer.ShrinkToFit();
  owner_ = std::make_shared<const Buffer>(std::move(buffer));
  data_ = owner_->data();
  size_ = owner_->size();
}

Bytes Bytes::CopyOf(std::span<const uint8_t> source) {
  Buffer buffer;
  buffer.Append(source.data(), source.size());
  return buffer;
}

Bytes Bytes::Joined(std::span<const Bytes> pieces) {
  if (pieces.size() == 1) return pieces[0];
  size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  Buffer buffer;
  buffer.Reserve(size);
  for (const Bytes& piece : pieces) buffer.Append(piece.data(), piece.size());
  return buffer;
}

Bytes Bytes::Slice(size_t offset, size_t size) const {
  assert(offset <= size_ && size <= size_ - offset);
  Bytes slice = *this;
  slice.data_ += offset;
  slice.size_ = size;
  return slice;
}

}  // namespace lakesift
