#include "read/cached/cached_segment.h"

#include <cassert>

#include "read/cached/cached_column.h"

namespace lakesift {

CachedSegment::CachedSegment(const FileReader& stored, uint64_t file_size, const FileCache& cache,
                             size_t index, const ReadContext& context)
    : file_(stored),
      file_size_(file_size),
      cache_(cache),
      index_(index),
      context_(context),
      opening_(stored.OpenSegment(index, context)) {}

CachedSegment::~CachedSegment() { memory().Count(hits_, misses_, context_.counters); }

Resumable<> CachedSegment::Open() {
  Fetch* const fetch = opening_.Advance();
  has_opened_ = fetch == nullptr;
  if (has_opened_) co_return;
  std::vector<Bytes> supplied;
  for (const ByteRange range : fetch->ranges()) {
    const std::shared_ptr<const Bytes> cached = co_await CachedBytes(range);
    supplied.push_back(cached ? *cached : Bytes());
    if (!cached) co_await FetchInto(range, supplied.back());
  }
  fetch->Supply(std::move(supplied));
}

std::unique_ptr<ColumnReader> CachedSegment::OpenColumn(const FieldPath& path) {
  return OpenCachedColumn(*this, path);
}

std::unique_ptr<ColumnReader> CachedSegment::OpenStoredColumn(const FieldPath& path) {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(has_opened_, true)) {
    [[maybe_unused]] const Fetch* const more = opening_.Advance();
    assert(more == nullptr);
  }
  if (!stored_) stored_ = opening_.Take();
  return stored_->OpenColumn(path);
}

Resumable<std::shared_ptr<const Bytes>> CachedSegment::CachedBytes(ByteRange range) {
  const CacheKey key{cache_.file, CacheItem::kBytes, range.offset, FieldPath(1, range.length)};
  std::shared_ptr<const Bytes> bytes = memory().Find<Bytes>(key, visit());
  Count(bytes != nullptr);
  const std::shared_ptr<MemoryBudget> budget = MemoryBudget::Current();
  const uint64_t most = std::min(memory().capacity(), budget ? budget->limit() : UINT64_MAX) / 32;
  if (bytes || range.length > most || range.end() > file_size_) co_return bytes;
  const MemoryCache::Admission admission = memory().Admit(key, range.length, visit());
  if (!admission) co_return nullptr;
  Bytes fetched;
  co_await FetchInto(range, fetched);
  // A copy, since it was fetched along with its neighbours.
  bytes = std::make_shared<const Bytes>(Bytes::CopyOf(fetched.span()));
  if (memory().Put(key, bytes, bytes->footprint(), admission, visit())) bytes->LeaveBudget();
  co_return bytes;
}

}  // namespace lakesift
