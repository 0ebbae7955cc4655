#include "format/orc/stripe.h"

#include "format/orc/field_reader.h"

namespace lakesift::orc {

std::shared_ptr<StripeCache::Slot> StripeCache::SlotOf(size_t column) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Slot>& slot = slots_[column];
  if (!slot) slot = std::make_shared<Slot>();
  return slot;
}

void StripeCache::Forget(size_t column) {
  const std::lock_guard lock(mutex_);
  slots_.erase(column);
}

Stripe::Stripe(const OrcFile& file, const StripePart& part, const Bytes& stored_footer,
               const ReadContext& context)
    : file_(file),
      part_(part),
      footer_(file.ParseStripeFooter(part.stripe, stored_footer)),
      counters_(context.counters),
      cache_(is_whole() ? std::make_shared<StripeCache>()
                        : context.handover->Share<StripeCache>(file.KeyOf(part.stripe))) {}

std::unique_ptr<ColumnReader> Stripe::OpenColumn(const FieldPath& path) {
  return std::make_unique<FieldReader>(*this, path);
}

uint64_t Stripe::indexed_groups() const {
  const uint64_t group_rows = file_.footer().group_rows;
  return group_rows == 0 || info().index_length == 0 ? 0 : CeilDiv(info().rows, group_rows);
}

Resumable<Bytes> Stripe::LoadBloomFilters(size_t column) const {
  const std::optional<ByteRange> place = footer_.Find(column, StreamKind::kBloomFilter);
  if (!place) co_return Bytes();
  const std::shared_ptr<StripeCache::Slot> slot = cache_->SlotOf(column);
  if (const std::lock_guard lock(slot->mutex); !slot->bloom_filters.empty())
    co_return slot->bloom_filters;
  const std::vector<Bytes> stored = co_await Fetch(*place);
  Bytes filters =
      file_.postscript().compression.DecompressMetadata(stored[0], "the list of bloom filters");
  if (!is_whole()) {
    const std::lock_guard lock(slot->mutex);
    slot->bloom_filters = filters;
  }
  co_return filters;
}

}  // namespace lakesift::orc
