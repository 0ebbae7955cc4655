#pragma once

#include <map>
#include <mutex>

#include "format/orc/orc_file.h"

namespace lakesift::orc {

// What belongs to a stripe as a whole, so that the segments it was cut into need not each fetch and
// decode it. Thread-safe.
class StripeCache {
 public:
  struct Slot {
    std::mutex mutex;
    // Each is empty until someone has needed it.
    std::shared_ptr<const Column> entries;  // Of the dictionary.
    Bytes bloom_filters;
  };

  std::shared_ptr<Slot> SlotOf(size_t column);
  // Those who have the slot keep it.
  void Forget(size_t column);

 private:
  std::mutex mutex_;
  std::map<size_t, std::shared_ptr<Slot>> slots_;
};

// One segment's view of its stripe.
class Stripe final : public SegmentReader {
 public:
  // `file` and `context` must outlive this.
  Stripe(const OrcFile& file, const StripePart& part, const Bytes& stored_footer,
         const ReadContext& context);

  std::unique_ptr<ColumnReader> OpenColumn(const FieldPath& path) override;

  const OrcFile& file() const { return file_; }
  const StripeInfo& info() const { return file_.footer().stripes[part_.stripe]; }
  const StripeFooter& footer() const { return footer_; }
  // The segment's rows, counted from the start of the stripe.
  RowRange rows() const { return part_.rows; }
  bool is_whole() const { return part_.rows.size() == info().rows; }
  Counters& counters() const { return counters_; }
  StripeCache& cache() const { return *cache_; }

  // The entries that each column's row index should have, or zero if there is none.
  uint64_t indexed_groups() const;

  // A BloomFilterIndex message; empty if the column has none.
  Resumable<Bytes> LoadBloomFilters(size_t column) const;

 private:
  const OrcFile& file_;
  StripePart part_;
  StripeFooter footer_;
  Counters& counters_;
  std::shared_ptr<StripeCache> cache_;
};

}  // namespace lakesift::orc
