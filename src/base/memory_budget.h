#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace lakesift {

// The bytes that one scan holds in buffers. The scan keeps under the limit by planning; the budget
// itself refuses only a single buffer that is larger than the whole limit.
class MemoryBudget {
 public:
  explicit MemoryBudget(uint64_t limit) : limit_(limit) {}

  // Throws BatchTooLarge when `bytes` alone exceed the limit.
  void Charge(uint64_t bytes);
  void Refund(uint64_t bytes) { used_.fetch_sub(bytes, std::memory_order_relaxed); }

  uint64_t limit() const { return limit_; }
  uint64_t used() const { return used_.load(std::memory_order_relaxed); }
  uint64_t peak() const { return peak_.load(std::memory_order_relaxed); }

  // The budget that buffers made on this thread are charged to; null for none.
  static std::shared_ptr<MemoryBudget>& OfThisThread();

 private:
  const uint64_t limit_;
  std::atomic<uint64_t> used_ = 0;
  std::atomic<uint64_t> peak_ = 0;
};

}  // namespace lakesift
