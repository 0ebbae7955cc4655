#include "base/memory_budget.h"

#include "base/fail.h"
#include "base/text.h"

namespace lakesift {

void MemoryBudget::Charge(uint64_t bytes) {
  if (bytes > limit_) {
    throw BatchTooLarge(
        ErrorKind::kOutOfMemory,
        fmt::format(
            "one page or row needs {}, more than the memory limit of {}; raise memory_limit",
            FormatBytes(bytes), FormatBytes(limit_)));
  }
  const uint64_t now = used_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  uint64_t peak = peak_.load(std::memory_order_relaxed);
  while (now > peak && !peak_.compare_exchange_weak(peak, now, std::memory_order_relaxed)) {
  }
}

std::shared_ptr<MemoryBudget>& MemoryBudget::OfThisThread() {
  thread_local std::shared_ptr<MemoryBudget> budget;
  return budget;
}

}  // namespace lakesift
