#pragma once

#include <mutex>

#include "lakesift/device_metrics.h"

namespace lakesift::cuda {

// Metrics that many threads add to.
class Tally {
 public:
  void Add(uint64_t DeviceMetrics::*counter, uint64_t amount = 1) {
    const std::lock_guard lock(mutex_);
    metrics_.*counter += amount;
  }

  DeviceMetrics Snapshot() const {
    const std::lock_guard lock(mutex_);
    return metrics_;
  }

 private:
  mutable std::mutex mutex_;
  DeviceMetrics metrics_;
};

}  // namespace lakesift::cuda
