#include "base/memory_budget.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"

namespace lakesift {

MemoryBudget::~MemoryBudget() {
  if (whole_) TryChange(0, 0);
}

// A task may go on in another thread, so no caller must remember the address across a wait.
[[gnu::noinline]] std::shared_ptr<MemoryBudget>& MemoryBudget::Current() {
  thread_local std::shared_ptr<MemoryBudget> budget;
  __asm__ volatile("");
  return budget;
}

bool MemoryBudget::TryCharge(uint64_t bytes) {
  if (bytes > limit_) return false;
  if (whole_) {
    const std::lock_guard lock(mutex_);
    return TryChange(used() + bytes, set_aside_);
  }
  if (!TryCommit(0, bytes)) return false;
  Count(0, bytes);
  return true;
}

void MemoryBudget::Charge(uint64_t bytes) {
  if (TryCharge(bytes)) return;
  const uint64_t held = (whole_ ? *whole_ : *this).used();
  throw BatchTooLarge(
      ErrorKind::kOutOfMemory,
      fmt::format(
          "one page or row needs {}{}, more than the memory limit of {}; raise memory_limit",
          FormatBytes(bytes),
          bytes > limit_ ? "" : fmt::format(" beside the {} in use", FormatBytes(held)),
          FormatBytes(limit_)));
}

void MemoryBudget::Refund(uint64_t bytes) {
  if (bytes == 0) return;
  if (whole_) {
    const std::lock_guard lock(mutex_);
    TryChange(used() - bytes, set_aside_);
    return;
  }
  Count(bytes, 0);
  TryCommit(bytes, 0);
}

bool MemoryBudget::TrySetAside(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  return TryChange(used(), bytes);
}

void MemoryBudget::Leave() {
  const std::lock_guard lock(mutex_);
  const uint64_t kept = used();
  TryChange(0, 0);
  has_left_ = true;
  used_ = kept;
}

bool MemoryBudget::TryCommit(uint64_t from, uint64_t to) {
  if (from == to) return true;
  uint64_t all = committed_.load(std::memory_order_relaxed);
  do {
    if (to > limit_ - (all - from)) return false;
  } while (!committed_.compare_exchange_weak(all, all - from + to));
  return true;
}

void MemoryBudget::Count(uint64_t from, uint64_t to) {
  const uint64_t now = used_.fetch_add(to - from) + (to - from);
  uint64_t peak = peak_.load(std::memory_order_relaxed);
  while (now > peak && !peak_.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
}

bool MemoryBudget::TryChange(uint64_t used, uint64_t set_aside) {
  const uint64_t before = this->used();
  if (!has_left_) {
    // In this order, what is counted never exceeds what is committed.
    if (used < before) whole_->Count(before, used);
    if (!whole_->TryCommit(std::max(before, set_aside_), std::max(used, set_aside))) return false;
    if (used > before) whole_->Count(before, used);
  }
  used_.store(used, std::memory_order_relaxed);
  set_aside_ = set_aside;
  return true;
}

std::shared_ptr<MemoryBudget> ShareOfCurrentBudget() {
  const std::shared_ptr<MemoryBudget> run = MemoryBudget::Current();
  return std::make_shared<MemoryBudget>(run ? run : std::make_shared<MemoryBudget>(UINT64_MAX));
}

void MemoryCharge::Add(uint64_t bytes) {
  if (bytes_ == 0) budget_ = MemoryBudget::Current();
  if (budget_) budget_->Charge(bytes);
  bytes_ += bytes;
}

}  // namespace lakesift
