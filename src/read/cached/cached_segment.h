#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "cache/claim.h"
#include "format/reader.h"
#include "read/cached/file_cache.h"

namespace lakesift {

// A segment of a cached file, and what its columns share. They may use it from several threads.
class CachedSegment final : public SegmentReader {
 public:
  // All that is passed by reference must outlive this.
  CachedSegment(const FileReader& stored, uint64_t file_size, const FileCache& cache, size_t index,
                const ReadContext& context);
  CachedSegment(const CachedSegment&) = delete;
  CachedSegment& operator=(const CachedSegment&) = delete;
  ~CachedSegment() override;

  // Gets the bytes that the stored segment needs. They are parsed only if a column misses.
  Resumable<> Open();
  std::unique_ptr<ColumnReader> OpenColumn(const FieldPath& path) override;

  const Schema& schema() const { return file_.schema(); }
  uint64_t rows() const { return file_.segments()[index_].rows; }
  MemoryCache& memory() const { return *cache_.memory; }
  const CacheVisit& visit() const { return context_.cache_visit; }
  CacheKey KeyOf(CacheItem item, FieldPath path) const {
    return {cache_.file, item, index_, std::move(path)};
  }

  std::unique_ptr<ColumnReader> OpenStoredColumn(const FieldPath& path);
  // Bytes of the file, from the cache or into it. Null if it neither has nor wants them.
  Resumable<std::shared_ptr<const Bytes>> CachedBytes(ByteRange range);
  FillClaim Claim() const { return {&memory(), cache_.file, index_, this}; }
  void Count(bool is_hit) { (is_hit ? hits_ : misses_).fetch_add(1, std::memory_order_relaxed); }

 private:
  const FileReader& file_;
  uint64_t file_size_;
  const FileCache& cache_;
  size_t index_;
  const ReadContext& context_;
  std::atomic<uint64_t> hits_ = 0;
  std::atomic<uint64_t> misses_ = 0;

  std::mutex mutex_;
  Resumable<std::unique_ptr<SegmentReader>> opening_;
  bool has_opened_ = false;
  std::unique_ptr<SegmentReader> stored_;
};

}  // namespace lakesift
