#include "base/counters.h"

namespace lakesift {

std::span<const MetricField> MetricFields() {
  static constexpr MetricField kFields[] = {
      {"rows", &Metrics::rows},
      {"bytes_read", &Metrics::bytes_read},
      {"bytes_decompressed", &Metrics::bytes_decompressed},
      {"requests", &Metrics::requests},
      {"peak_memory", &Metrics::peak_memory},
      {"corrupt_records", &Metrics::corrupt_records},
      {"folders_skipped_by_partition", &Metrics::folders_skipped_by_partition},
      {"files_read", &Metrics::files_read},
      {"files_skipped_by_partition", &Metrics::files_skipped_by_partition},
      {"files_skipped_by_statistics", &Metrics::files_skipped_by_statistics},
      {"row_groups_read", &Metrics::row_groups_read},
      {"row_groups_skipped_by_statistics", &Metrics::row_groups_skipped_by_statistics},
      {"row_groups_skipped_by_bloom", &Metrics::row_groups_skipped_by_bloom},
      {"row_groups_skipped_by_dictionary", &Metrics::row_groups_skipped_by_dictionary},
      {"row_groups_skipped_by_pages", &Metrics::row_groups_skipped_by_pages},
      {"row_groups_skipped_by_cutoff", &Metrics::row_groups_skipped_by_cutoff},
      {"pages_read", &Metrics::pages_read},
      {"pages_skipped_by_index", &Metrics::pages_skipped_by_index},
      {"pages_skipped_by_selection", &Metrics::pages_skipped_by_selection},
      {"cache_hits", &Metrics::cache_hits},
      {"cache_misses", &Metrics::cache_misses},
  };
  static_assert(std::size(kFields) * sizeof(uint64_t) == sizeof(Metrics));
  return kFields;
}

Metrics Counters::Snapshot() const {
  Metrics snapshot;
  for (const MetricField& field : MetricFields()) {
    snapshot.*field.member =
        std::atomic_ref(metrics_.*field.member).load(std::memory_order_relaxed);
  }
  return snapshot;
}

}  // namespace lakesift
