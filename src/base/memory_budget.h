#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace lakesift {

// The bytes that one run holds, which never pass its limit; or a *share* of those, for one job.
// What is set aside for a share is its own. Beyond that it competes for what is free. Thread-safe.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t limit) : limit_(limit) {}
  // A share of the run that `other` belongs to, with nothing set aside.
  explicit MemoryBudget(const std::shared_ptr<MemoryBudget>& other)
      : limit_(other->limit_), whole_(other->whole_ ? other->whole_ : other) {}
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
  ~MemoryBudget();

  // The budget that this task, or else this thread, charges its buffers to; null for none.
  static std::shared_ptr<MemoryBudget>& Current();

  bool TryCharge(uint64_t bytes);
  // Throws BatchTooLarge where TryCharge would fail.
  void Charge(uint64_t bytes);
  void Refund(uint64_t bytes);

  // These two are for shares. The first replaces the earlier amount; lowering it cannot fail.
  bool TrySetAside(uint64_t bytes);
  // Takes its bytes out of the run for good, because something that lasts longer keeps them.
  void Leave();

  uint64_t limit() const { return limit_; }
  uint64_t used() const { return used_.load(std::memory_order_relaxed); }
  // These two are for a whole run. Free bytes are neither used nor set aside.
  uint64_t free() const { return limit_ - committed_.load(std::memory_order_relaxed); }
  uint64_t peak() const { return peak_.load(std::memory_order_relaxed); }

 private:
  // Both replace an amount `from` with `to`.
  bool TryCommit(uint64_t from, uint64_t to);
  void Count(uint64_t from, uint64_t to);
  // Of a share. Requires the mutex.
  bool TryChange(uint64_t used, uint64_t set_aside);

  const uint64_t limit_;
  std::atomic<uint64_t> used_ = 0;
  std::atomic<uint64_t> committed_ = 0;
  std::atomic<uint64_t> peak_ = 0;

  const std::shared_ptr<MemoryBudget> whole_;
  std::mutex mutex_;
  uint64_t set_aside_ = 0;
  bool has_left_ = false;
};

// A share of the current budget, or of one without a limit, which shows what some work keeps.
std::shared_ptr<MemoryBudget> ShareOfCurrentBudget();

// Makes a budget the current one for as long as it lives.
class BudgetScope {
 public:
  explicit BudgetScope(std::shared_ptr<MemoryBudget> budget) : other_(std::move(budget)) {
    other_.swap(MemoryBudget::Current());
  }
  BudgetScope(const BudgetScope&) = delete;
  BudgetScope& operator=(const BudgetScope&) = delete;
  ~BudgetScope() { other_.swap(MemoryBudget::Current()); }

 private:
  std::shared_ptr<MemoryBudget> other_;
};

// Charges for memory that is not in a Buffer, to the budget that is current when it first does.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  MemoryCharge(MemoryCharge&&) = default;
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    budget_.swap(other.budget_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge() {
    if (budget_) budget_->Refund(bytes_);
  }

  void Add(uint64_t bytes);
  void RaiseTo(uint64_t bytes) {
    if (bytes > bytes_) Add(bytes - bytes_);
  }

 private:
  std::shared_ptr<MemoryBudget> budget_;
  uint64_t bytes_ = 0;
};

}  // namespace lakesift
