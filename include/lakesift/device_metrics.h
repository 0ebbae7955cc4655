#pragma once

#include <cstdint>

namespace lakesift::cuda {

// Where the steps of a scan on a device did their work.
struct DeviceMetrics {
  // Pages, dictionaries included. One that is tested and returned is decoded twice.
  uint64_t pages_decoded = 0;
  uint64_t pages_decompressed_on_device = 0;
  uint64_t pages_decompressed_on_host = 0;

  // Each counts once for each row group.
  uint64_t conjuncts_on_device = 0;
  uint64_t conjuncts_on_cpu = 0;
  uint64_t columns_on_device = 0;  // Of the results.
  uint64_t columns_on_cpu = 0;
  uint64_t groups_judged_on_device = 0;  // By their dictionaries.
  uint64_t groups_judged_on_cpu = 0;

  uint64_t bytes_uploaded = 0;
  uint64_t bytes_downloaded = 0;
};

}  // namespace lakesift::cuda
