#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace lakesift {

// What one run of a scan read and skipped.
struct Metrics {
  uint64_t rows = 0;                // Rows returned.
  uint64_t bytes_read = 0;          // Footers and indexes included.
  uint64_t bytes_decompressed = 0;  // Bytes that came out of a codec.
  uint64_t requests = 0;            // Reads, after coalescing.
  uint64_t peak_memory = 0;         // Most bytes held at once in the scan's buffers.

  uint64_t corrupt_records = 0;  // Of CSV and JSON, skipped or handed to a callback.

  uint64_t folders_skipped_by_partition = 0;  // Never listed, so their files are not counted.
  uint64_t files_read = 0;
  uint64_t files_skipped_by_partition = 0;   // Never opened.
  uint64_t files_skipped_by_statistics = 0;  // Only the footer was read.

  uint64_t row_groups_read = 0;
  uint64_t row_groups_skipped_by_statistics = 0;
  uint64_t row_groups_skipped_by_bloom = 0;
  uint64_t row_groups_skipped_by_dictionary = 0;
  uint64_t row_groups_skipped_by_pages = 0;   // The page index ruled out every page.
  uint64_t row_groups_skipped_by_cutoff = 0;  // No row could enter the top N.

  // Data pages, of the column chunks that were opened.
  uint64_t pages_read = 0;
  uint64_t pages_skipped_by_index = 0;      // Ruled out by the page index.
  uint64_t pages_skipped_by_selection = 0;  // Held no row that was still wanted.

  // Look-ups in the table's cache: of a footer, an index, a column of one row group or block, or a
  // block of the cache's directory.
  uint64_t cache_hits = 0;
  uint64_t cache_misses = 0;
};

struct MetricField {
  std::string_view name;
  uint64_t Metrics::*member;
};

// Every counter with its name, in the order above.
std::span<const MetricField> MetricFields();

}  // namespace lakesift
