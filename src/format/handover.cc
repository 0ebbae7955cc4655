#include "format/handover.h"

#include <atomic>

namespace lakesift {

uint64_t Handover::NewKeys(uint64_t count) {
  static std::atomic<uint64_t> next = 0;
  return next.fetch_add(count, std::memory_order_relaxed);
}

}  // namespace lakesift
