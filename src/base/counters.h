#pragma once

#include <atomic>
#include <cstdint>

#include "lakesift/metrics.h"

namespace lakesift {

// Metrics that many threads add to.
class Counters {
 public:
  void Add(uint64_t Metrics::*counter, uint64_t amount = 1) {
    std::atomic_ref(metrics_.*counter).fetch_add(amount, std::memory_order_relaxed);
  }

  uint64_t Get(uint64_t Metrics::*counter) const {
    return std::atomic_ref(metrics_.*counter).load(std::memory_order_relaxed);
  }
  Metrics Snapshot() const;

 private:
  mutable Metrics metrics_;
};

}  // namespace lakesift
